/*
 * What tallies and rows can gather beyond their weights. For each accumulator of a query, each has
 * a histogram: the count, total, least, most and percentiles of a number in its samples. The
 * histograms lie in a vector of their own, so a query without accumulators pays nothing for them.
 * The vector owns them, and has the same threads as the table that it lies beside.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/histogram.h"
#include "perfdata/data_source.h"

struct accumulator {
	uint64_t (*value)(const struct sample_ctx *ctx); /* 0 for none; runs on all workers */
	MUST_USE bool (*add)(struct histogram *histogram, uint64_t value); /* exact, or rounded */
	uint64_t classes; /* if not 0: only the accesses in one of these, by enum access_class */
};

static inline uint64_t accumulator_value(const struct accumulator *accumulator,
					 const struct sample_ctx *ctx)
{
	if (accumulator->classes &&
	    !(accumulator->classes & data_source_classes(ctx->tail.data_src)))
		return 0;
	return accumulator->value(ctx);
}

/* Lengths of waits: with a sleep and the wait for a CPU after it as two, and as one. */
enum { WAITS_IN_PARTS, WAITS_WHOLE, WAIT_ACCUMULATORS };
extern const struct accumulator wait_accumulators[WAIT_ACCUMULATORS];

/* For a query with two measures. */
extern const struct accumulator period_accumulator, latency_accumulator;

/* The three weights of a sample. The first is exact. */
enum { SAMPLE_WEIGHTS = 3 };
extern const struct accumulator weight_accumulators[SAMPLE_WEIGHTS];
/* What a sample adds to a row under MEASURE_WEIGHT. */
extern const struct accumulator access_accumulator;

static inline uint64_t sample_ctx_access_weight(const struct sample_ctx *ctx)
{
	return MAX(sample_ctx_weight(ctx), 1);
}

struct histograms {
	VEC(struct histogram) of;
};

/* Adds empty ones until there are `count`. These two return false without memory. */
MUST_USE bool histograms_extend(struct histograms *all, size_t count);
/* Merges `count` histograms into those from `first` on. `from` may be `into`. */
MUST_USE bool histograms_merge(struct histograms *into, size_t first, const struct histograms *from,
			       size_t first_from, size_t count);
void histograms_release(struct histograms *all);
