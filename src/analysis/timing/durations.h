/*
 * How long things of many kinds took. Percentiles come from buckets that are at most 1/64 as wide
 * as their values, so a kind needs under 4,000 counters however often it occurs.
 */
#pragma once

#include "base/error.h"
#include "base/keyset.h"
#include "base/vec.h"

enum { DURATION_KEY_WORDS = 2 };

struct duration_sum {
	uint64_t count, total, least, most;
	uint64_t marked; /* how many of them */
	uint64_t p99; /* after durations_find_percentiles; within 1% */
};

/* A zeroed one is empty. */
struct durations {
	struct keyset kinds;
	VEC(struct duration_sum) sums; /* beside the kinds */
	struct keyset buckets; /* a kind's number and a bucket */
	VEC(uint64_t) bucket_counts;
};

MUST_USE struct error *durations_add(struct durations *all, const uint64_t kind[DURATION_KEY_WORDS],
				     uint64_t duration, bool marked);
MUST_USE struct error *durations_find_percentiles(struct durations *all);
void durations_release(struct durations *all);
