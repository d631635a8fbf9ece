/*
 * Sorting and searching arrays whose items begin with a uint64_t key. `item_size` is a multiple of
 * eight. The arrays stay the caller's, and there is no other state, so any thread may call these.
 */
#pragma once

#include "base/macros.h"

/* A stable radix sort, which costs one pass if the items are in order. False without memory. */
MUST_USE bool sort_by_first_word(void *items, size_t count, size_t item_size);

/* Sorts plain words and keeps one of each, which lowers *count. False without memory. */
MUST_USE bool sort_distinct_words(uint64_t *words, size_t *count);

/* How many of the sorted items have a key of at most `key`. */
static inline size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t key)
{
	const uint64_t *words = items;
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (words[middle * (item_size / sizeof(*words))] <= key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
