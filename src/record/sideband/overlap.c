#include "record/sideband/overlap.h"

void overlap_release(struct overlap *overlap)
{
	vec_release(&overlap->ranges);
	vec_release(&overlap->edges);
}

struct error *overlap_add(struct overlap *overlap, uint64_t surface, uint64_t start, uint64_t end,
			  bool *shows)
{
	size_t index = overlap->edges.count;

	TRY_ALLOC(vec_push(&overlap->ranges, (struct overlap_range){ shows }) &&
		  vec_push(&overlap->edges, (struct overlap_edge){ surface, start, index }) &&
		  vec_push(&overlap->edges, (struct overlap_edge){ surface, end, index + 1 }));
	return NULL;
}

static int compare_edges(const void *left, const void *right)
{
	const struct overlap_edge *a = left, *b = right;

	return a->surface != b->surface ? COMPARE(a->surface, b->surface)
					: COMPARE(a->position, b->position);
}

/* `skips` says how far to go on from a stretch that is covered. Each walk shortens the next. */
static size_t first_bare(size_t *skips, size_t rank)
{
	while (skips[rank]) {
		skips[rank] += skips[rank + skips[rank]];
		rank += skips[rank];
	}
	return rank;
}

struct error *overlap_resolve(struct overlap *overlap)
{
	AUTO_FREE size_t *skips = calloc(overlap->edges.count + 1, sizeof(*skips));
	size_t rank = 0;

	TRY_ALLOC(skips);
	vec_sort(&overlap->edges, compare_edges);
	vec_for_each(edge, &overlap->edges) {
		rank += edge != overlap->edges.items && compare_edges(edge - 1, edge);
		overlap->ranges.items[edge->index / 2].ranks[edge->index % 2] = rank;
	}
	vec_for_each(range, &overlap->ranges) {
		rank = first_bare(skips, range->ranks[0]);
		*range->shows = rank < range->ranks[1];
		for (; rank < range->ranks[1]; rank = first_bare(skips, rank))
			skips[rank] = 1;
	}
	return NULL;
}
