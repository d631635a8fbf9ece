/*
 * Whether a cost changed by more than noise. docs/diff.md gives the method and its reasons. The
 * caller owns all that goes in and out, and no state is kept, so any thread may call these.
 */
#pragma once

#include "analysis/diff/run_costs.h"
#include "analysis/profile/statistics.h"

enum verdict { WITHIN_NOISE, SLOWER, FASTER };

/* Of mean periods per run. */
struct cost_change {
	double before, after;
	struct confidence_interval interval; /* for after - before */
	double net; /* that difference, less what the machine's speed is likely to account for */
	enum verdict verdict;
};

/* Changes with a verdict come before those without. */
static inline bool change_standing(const struct cost_change *change)
{
	return change->verdict != WITHIN_NOISE;
}

/* Orders changes of the same standing. */
double change_rank(const struct cost_change *change);

/* What is compared with what, and how. */
struct cost_test {
	struct run_span before, after;
	double chance; /* of any false verdict */
	bool may_drift; /* the machine may have been in another state for all of one side's runs */
	double period; /* what a sample is worth; 0 if the samples themselves tell */
};

struct cost_row {
	struct run_costs runs;
	struct cost_change *change;
	bool wanted; /* otherwise it only shows how fast the machine was */
};

/* Only `before` and `after`. */
struct cost_change change_measure(const struct cost_test *test, struct run_costs runs);

/*
 * Fills in each change. `total` is the sum of the wanted rows. *drift is the ratio by which the
 * rows moved together in a way that may be the machine's doing; 1 if they did not.
 */
MUST_USE struct error *judge_changes(const struct cost_test *test, const struct cost_row *rows,
				     size_t count, struct cost_row total, double *drift);
/* For a cost that is not divided into rows. All of the test's chance goes to it. */
MUST_USE struct error *judge_lone_change(const struct cost_test *test, struct run_costs runs,
					 struct cost_change *out);
