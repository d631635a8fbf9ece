#include "dwarf/address_map.h"

#include "base/sort.h"

bool address_map_add(struct address_map *map, uint64_t start, uint64_t end, uint32_t value)
{
	struct address_range range = { .start = start, .end = end, .value = value };

	return start >= end || vec_push(&map->ranges, range);
}

static int compare_starts(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static bool is_rising_and_apart(const struct address_map *map)
{
	for (size_t i = 1; i < map->ranges.count; i++)
		if (map->ranges.items[i].start < map->ranges.items[i - 1].end)
			return false;
	return true;
}

/* The ranges that have started, with the highest value at the top. */
struct range_heap {
	struct address_range *items;
	size_t count;
};

static void heap_push(struct range_heap *heap, struct address_range range)
{
	size_t at = heap->count++;

	for (; at && heap->items[(at - 1) / 2].value < range.value; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = range;
}

static void heap_pop(struct range_heap *heap)
{
	struct address_range last = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		if (child + 1 < heap->count &&
		    heap->items[child + 1].value > heap->items[child].value)
			child++;
		if (heap->items[child].value <= last.value)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
}

/* Sweeps over the ranges, and gives each stretch the highest value that is open there. */
static bool flatten(struct address_range *sorted, size_t count, struct address_map *out)
{
	/* The heap grows into the part of the array that has been consumed. */
	struct range_heap open = { .items = sorted };
	uint64_t at = 0;

	for (size_t next = 0; next < count || open.count;) {
		if (!open.count)
			at = sorted[next].start;
		while (next < count && sorted[next].start <= at)
			heap_push(&open, sorted[next++]);

		uint64_t end =
			MIN(open.items[0].end, next < count ? sorted[next].start : UINT64_MAX);
		if (!address_map_add(out, at, end, open.items[0].value))
			return false;
		at = end;
		while (open.count && open.items[0].end <= at)
			heap_pop(&open);
	}
	return true;
}

bool address_map_finish(struct address_map *map)
{
	if (is_rising_and_apart(map))
		return true;
	vec_sort(&map->ranges, compare_starts);
	if (is_rising_and_apart(map))
		return true;

	struct address_map flat = { 0 };
	bool done = flatten(map->ranges.items, map->ranges.count, &flat);
	if (!done)
		address_map_release(&flat);
	address_map_release(map);
	*map = flat;
	return done;
}

uint32_t address_map_find(const struct address_map *map, uint64_t address)
{
	const struct address_range *ranges = map->ranges.items;
	size_t before = count_up_to(ranges, map->ranges.count, sizeof(*ranges), address);

	return before && address < ranges[before - 1].end ? ranges[before - 1].value
							  : ADDRESS_UNMAPPED;
}
