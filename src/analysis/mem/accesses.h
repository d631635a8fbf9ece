/* Sampled memory accesses: which kinds count, and how long each level took to serve them. */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/textset.h"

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
	bool loads, stores; /* neither: all samples count, even those that do not say */
	struct access_counts *of_worker;
	unsigned workers;

	/* After accesses_finish. */
	VEC(struct level_latency) levels; /* by event, then fastest first */
	uint64_t of_unknown_kind; /* samples left out by `loads` or `stores` for not saying */
	struct textset level_names;
};

/* Set `loads` and `stores`, and zero the rest. */
MUST_USE struct error *accesses_begin(struct accesses *accesses, const struct pipeline *pipeline);
/* A query's `prefilter`. */
MUST_USE struct error *accesses_prefilter(void *accesses, const struct sample_ctx *ctx,
					  bool *counts);
MUST_USE struct error *accesses_finish(struct accesses *accesses);
void accesses_release(struct accesses *accesses);

static inline unsigned latency_bucket(uint64_t latency)
{
	return latency ? 63 - (unsigned)__builtin_clzll(latency) : 0;
}

static inline uint64_t latency_bucket_last(unsigned bucket)
{
	return BIT(bucket) - 1 + BIT(bucket);
}
