/*
 * Tells a machine that changed its speed from a program that did, as far as costs can. It keeps no
 * state, so any thread may call it.
 */
#pragma once

#include "analysis/diff/verdicts.h"

/* Both are logarithms of ratios. */
struct drift {
	double typical; /* how the median row moved */
	double allowed; /* how far the machine may have moved them, beyond what the runs show */
};

MUST_USE struct error *drift_estimate(const struct cost_test *test, const struct cost_row *rows,
				      size_t count, struct drift *out);
