#include "base/histogram.h"

#include <stdlib.h>

#include "base/hash.h"

/* Rounding leaves 64 bins for each doubling. */
enum { PRECISION_BITS = 6, FIRST_CAPACITY = 4 };

/* The slot that holds the value, or the free one where it belongs. */
static struct histogram_bin *slot_of(struct histogram_bin *bins, uint32_t capacity, uint64_t value)
{
	uint64_t mask = capacity - 1, at = hash_u64(value) & mask;

	while (bins[at].count && bins[at].value != value)
		at = (at + 1) & mask;
	return &bins[at];
}

static bool grow(struct histogram *histogram)
{
	uint32_t capacity = histogram->capacity ? histogram->capacity * 2 : FIRST_CAPACITY;
	struct histogram_bin *bins = capacity ? calloc(capacity, sizeof(*bins)) : NULL;

	if (!bins)
		return false;
	for (uint32_t i = 0; i < histogram->capacity; i++)
		if (histogram->others[i].count)
			*slot_of(bins, capacity, histogram->others[i].value) = histogram->others[i];
	free(histogram->others);
	histogram->others = bins;
	histogram->capacity = capacity;
	return true;
}

static inline bool add_bin(struct histogram *histogram, struct histogram_bin bin)
{
	struct histogram_bin *slot = &histogram->first;

	if (slot->count && slot->value != bin.value) {
		if (UNLIKELY(histogram->used == histogram->capacity / 2) && !grow(histogram))
			return false;
		slot = slot_of(histogram->others, histogram->capacity, bin.value);
		histogram->used += !slot->count;
	}
	*slot = (struct histogram_bin){ bin.value, slot->count + bin.count };
	return true;
}

static void add_sums(struct histogram *histogram, uint64_t count, uint64_t total, uint64_t least,
		     uint64_t most)
{
	histogram->least = histogram->count ? MIN(histogram->least, least) : least;
	histogram->most = MAX(histogram->most, most);
	histogram->count += count;
	histogram->total += total;
}

bool histogram_add(struct histogram *histogram, uint64_t value)
{
	add_sums(histogram, 1, value, value, value);
	return add_bin(histogram, (struct histogram_bin){ value, 1 });
}

bool histogram_add_rounded(struct histogram *histogram, uint64_t value)
{
	int shift = 63 - __builtin_clzll(value | BIT(PRECISION_BITS)) - PRECISION_BITS;
	uint64_t middle = (value >> shift << shift) + BIT(shift) / 2;

	add_sums(histogram, 1, value, value, value);
	return add_bin(histogram, (struct histogram_bin){ middle, 1 });
}

bool histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return true;
	add_sums(into, from->count, from->total, from->least, from->most);
	for (uint32_t i = 0; i < from->capacity; i++)
		if (from->others[i].count && !add_bin(into, from->others[i]))
			return false;
	return add_bin(into, from->first);
}

void histogram_release(struct histogram *histogram)
{
	free(histogram->others);
	*histogram = (struct histogram){ 0 };
}

uint64_t histogram_count_up_to(const struct histogram *histogram, uint64_t limit)
{
	uint64_t count = histogram->first.value <= limit ? histogram->first.count : 0;

	for (uint32_t i = 0; i < histogram->capacity; i++)
		count += histogram->others[i].value <= limit ? histogram->others[i].count : 0;
	return count;
}

/* Bisection needs no sorted copy, so it cannot fail. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100;
	uint64_t low = histogram->least, high = histogram->most;

	assert(percent <= 100);
	while (low < high && rank < histogram->count) {
		uint64_t middle = low + (high - low) / 2;

		if (histogram_count_up_to(histogram, middle) < rank)
			low = middle + 1;
		else
			high = middle;
	}
	return high;
}
