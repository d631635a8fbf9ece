/*
 * Each record is a range on a layer: a mapping in an address space, or [0, 1) for a thread's name.
 * From the newest to the oldest, a range is kept if part of it is not yet covered. A fork starts a
 * new layer, because the child has what was there then, whatever the parent does later.
 */
#include "record/sideband/replaced.h"

#include "base/map.h"
#include "base/text.h"
#include "perfdata/sideband.h"

enum property { THREAD_NAME, ADDRESS_SPACE };

struct layer_edge {
	uint64_t layer, position;
	size_t index; /* twice the range's, plus 1 for its end */
};

struct layer_range {
	struct history_entry *entry;
	size_t ranks[2]; /* of its start and end, among the distinct edges */
};

struct layering {
	MAP(uint64_t) layers; /* the current one of each property of a thread or process */
	VEC(struct layer_range) ranges; /* newest first */
	VEC(struct layer_edge) edges;
};

static void layering_release(struct layering *all)
{
	map_release(&all->layers);
	vec_release(&all->ranges);
	vec_release(&all->edges);
}

/* NULL without memory. */
static uint64_t *layer_of(struct layering *all, enum property property, int32_t id)
{
	uint64_t key = (uint64_t)property << 32 | (uint32_t)id;
	uint64_t first = (uint64_t)all->layers.count << 32;

	return map_find_or_put(&all->layers, MAP_KEY(key), first);
}

static bool start_layer(struct layering *all, enum property property, int32_t parent)
{
	uint64_t *layer = layer_of(all, property, parent);

	return layer && ++*layer;
}

static bool add_range(struct layering *all, struct history_entry *entry, const uint64_t *layer,
		      uint64_t start, uint64_t end)
{
	struct layer_edge first = { .position = start, .index = all->edges.count };
	struct layer_edge last = { .position = end, .index = first.index + 1 };

	if (!layer)
		return false;
	first.layer = last.layer = *layer;
	return vec_push(&all->ranges, (struct layer_range){ .entry = entry }) &&
	       vec_push(&all->edges, first) && vec_push(&all->edges, last);
}

/* False without memory, like the two above. */
static bool add_entry(struct layering *all, struct history_entry *entry)
{
	const struct record *record = &entry->record;
	struct mmap_record map;
	struct comm_record comm;

	if (record->type == RECORD_FORK)
		return start_layer(all, THREAD_NAME, entry->parent_tid) &&
		       (entry->pid == entry->parent_pid ||
			start_layer(all, ADDRESS_SPACE, entry->parent_pid));
	if (record->type == RECORD_COMM && comm_record_read(record, &comm) && !comm.exec)
		return add_range(all, entry, layer_of(all, THREAD_NAME, entry->tid), 0, 1);
	/* A jitdump's mapping only announces the file, which stays in use without it. */
	if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
	    mmap_record_read(record, &map) && map.mode == MODE_USER &&
	    !text_ends(map.path, ".dump"))
		return add_range(all, entry, layer_of(all, ADDRESS_SPACE, entry->pid), map.start,
				 map.start + map.length);
	return true;
}

static int compare_edges(const void *left, const void *right)
{
	const struct layer_edge *a = left, *b = right;

	return COMPARE(a->layer, b->layer) ?: COMPARE(a->position, b->position);
}

/* `skips` says how far to go on from a stretch that is covered. Each walk shortens the next. */
static size_t first_uncovered(size_t *skips, size_t rank)
{
	while (skips[rank]) {
		skips[rank] += skips[rank + skips[rank]];
		rank += skips[rank];
	}
	return rank;
}

struct error *history_drop_replaced(struct history_entry *entries, size_t count)
{
	SCOPED(layering) all = { 0 };
	size_t rank = 0;

	for (size_t i = count; i > 0; i--)
		TRY_ALLOC(!entries[i - 1].kept || add_entry(&all, &entries[i - 1]));

	AUTO_FREE size_t *skips = calloc(all.edges.count + 1, sizeof(*skips));
	TRY_ALLOC(skips);
	vec_sort(&all.edges, compare_edges);
	vec_for_each(edge, &all.edges) {
		rank += edge != all.edges.items && compare_edges(edge - 1, edge);
		all.ranges.items[edge->index / 2].ranks[edge->index % 2] = rank;
	}
	vec_for_each(range, &all.ranges) {
		rank = first_uncovered(skips, range->ranks[0]);
		range->entry->kept = rank < range->ranks[1];
		for (; rank < range->ranks[1]; rank = first_uncovered(skips, rank))
			skips[rank] = 1;
	}
	return NULL;
}
