/*
 * Guided top-down analysis. The pipeline's slots are divided into a few shares, and only a share
 * that is past its threshold is divided further. The command runs once for each group of events
 * that fits the counters, so that none has to be estimated from a part of the time.
 *
 * The caller owns the struct, and what its pointers lead to must outlive it. It waits for the
 * process's signals, so only the main thread may use it.
 */
#pragma once

#include "count/counting.h"

enum { DEEPEST_LEVEL = 8 };

#define NO_SHARE SIZE_MAX

struct topdown_share {
	struct metric_definition definition;
	size_t parent; /* NO_SHARE at level 1 */
	unsigned level;
	double percent; /* NaN if it is not known */
	const char *why_unknown; /* or NULL */
	bool past_threshold;
	/* Each makes it an estimate. */
	bool multiplexed, from_several_runs, assumes_latency;
};

/* Initialise the fields from `list` to `notes` by name; the others start as zero. */
struct topdown {
	struct event_list *list;
	char **command;
	unsigned deepest;
	bool multiplex; /* one run for each level */
	/* Called before each run, with its number and what it is for. */
	void (*on_run)(void *context, unsigned number, const char *purpose);
	void *context;
	struct notes *notes;

	/* Results. */
	VEC(struct topdown_share) shares; /* level by level */
	const struct pmu *core; /* the kind that was studied, if there are several */
	double core_percent; /* of the command's CPU time that it had, in the first run */
	bool has_tables;
	unsigned runs;
	int status; /* not 0 if a run failed or was interrupted; the shares end before it */
	uint64_t shortest, longest; /* of the runs, in nanoseconds */

	VEC(struct known_metric) known;
	struct arena arena;
};

/* Fails before the command runs if this machine has no counters, or no shares are known for it. */
MUST_USE struct error *topdown_run(struct topdown *topdown);
void topdown_release(struct topdown *topdown);

/* The deepest share on the way of the largest ones past their thresholds; or NO_SHARE. */
size_t topdown_bottleneck(const struct topdown *topdown);
/* The name without Intel's "tma_", since the vendors agree on the rest. */
const char *topdown_share_name(const struct topdown_share *share);

static inline bool topdown_share_is_estimate(const struct topdown_share *share)
{
	return share->multiplexed || share->from_several_runs || share->assumes_latency;
}

/* An event whose samples fall where a share arises. */
struct topdown_locator {
	const char *event; /* as -e takes it */
	size_t share; /* the one asked for, or one above it; NO_SHARE if only cycles are left */
};

MUST_USE struct error *topdown_locator(struct topdown *topdown, size_t share,
				       struct topdown_locator *out);
