/*
 * How often each value occurred: count, total, least, most and percentiles.
 *
 * A zeroed histogram is empty, and allocates nothing for its first value. Its holder releases it.
 * Only one thread may change it: give each worker its own, and merge them.
 */
#pragma once

#include "base/macros.h"

struct histogram_bin {
	uint64_t value, count;
};

struct histogram {
	uint64_t count, total, least, most; /* exact, even where the bins are rounded */
	struct histogram_bin first;
	struct histogram_bin *others; /* a hash table, in which a count of 0 marks a free slot */
	uint32_t used, capacity;
};

/* These three return false without memory. This one keeps a bin for each distinct value. */
MUST_USE bool histogram_add(struct histogram *histogram, uint64_t value);
/* For durations: percentiles are within 1%, and there are never more than 4,000 bins. */
MUST_USE bool histogram_add_rounded(struct histogram *histogram, uint64_t value);
MUST_USE bool histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_release(struct histogram *histogram);

/* How many of the values are at most `limit`. */
uint64_t histogram_count_up_to(const struct histogram *histogram, uint64_t limit);
/* The least value that at least `percent` of the values do not exceed; 0 if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);
