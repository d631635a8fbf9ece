#include "record/sideband/overlap.h"

void cover_release(struct cover *cover)
{
	vec_release(&cover->ranges);
	vec_release(&cover->edges);
}

struct error *cover_add(struct cover *cover, uint64_t surface, uint64_t start, uint64_t end,
			bool *shows)
{
	size_t index = cover->edges.count;

	TRY_ALLOC(vec_push(&cover->ranges, (struct cover_range){ shows }) &&
		  vec_push(&cover->edges, (struct cover_edge){ surface, start, index }) &&
		  vec_push(&cover->edges, (struct cover_edge){ surface, end, index + 1 }));
	return NULL;
}

static int compare_edges(const void *left, const void *right)
{
	const struct cover_edge *a = left, *b = right;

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

struct error *cover_resolve(struct cover *cover)
{
	AUTO_FREE size_t *skips = calloc(cover->edges.count + 1, sizeof(*skips));
	size_t rank = 0;

	TRY_ALLOC(skips);
	vec_sort(&cover->edges, compare_edges);
	vec_for_each(edge, &cover->edges) {
		rank += edge != cover->edges.items && compare_edges(edge - 1, edge);
		cover->ranges.items[edge->index / 2].ranks[edge->index % 2] = rank;
	}
	vec_for_each(range, &cover->ranges) {
		rank = first_bare(skips, range->ranks[0]);
		*range->shows = rank < range->ranks[1];
		for (; rank < range->ranks[1]; rank = first_bare(skips, rank))
			skips[rank] = 1;
	}
	return NULL;
}
