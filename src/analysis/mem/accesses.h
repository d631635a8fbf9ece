/*
 * Sampled memory accesses, and how long each level of memory took to serve them. One profile is
 * collected, with the level as a further key and the latency as an accumulator. The user's report
 * and the levels are two narrowings of it. Make them on the pipeline's thread.
 */
#pragma once

#include "analysis/report/report.h"

/* Bucket n holds latencies from 2^n to 2^(n+1) - 1. */
enum { LATENCY_BUCKETS = 64 };

/* Figures are exact, and each percentile is a latency that was measured. */
struct level_latency {
	uint32_t event;
	const char *level; /* as the sort key `mem` spells it */
	uint64_t samples,
		timed; /* the figures are of the timed ones: many stores have no latency */
	uint64_t least, median, p90, p99, most;
	double mean;
	uint64_t buckets[LATENCY_BUCKETS];
};

struct accesses {
	VEC(struct level_latency) levels; /* by event, then fastest first */
	struct named_profile profile; /* by the query's keys and the level */
};

/* As report_make, and fills the zeroed `accesses` as well, from which the report borrows. */
MUST_USE struct error *accesses_report(struct accesses *accesses, struct pipeline *pipeline,
				       const struct query *query, struct notes *notes,
				       struct report *out);
void accesses_release(struct accesses *accesses);

static inline unsigned latency_bucket(uint64_t latency)
{
	return latency ? 63 - (unsigned)__builtin_clzll(latency) : 0;
}

static inline uint64_t latency_bucket_last(unsigned bucket)
{
	return BIT(bucket) - 1 + BIT(bucket);
}
