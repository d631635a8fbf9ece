/*
 * diff --fail-above and --fail-elapsed-above: whether a finished comparison holds a regression
 * above a threshold. These functions only read the comparison, so any thread may call them.
 */
#pragma once

#include "analysis/diff/comparison.h"

/* Thresholds in percent; negative for none. */
struct gate {
	double cost, elapsed;
};

static inline bool gate_is_set(struct gate gate)
{
	return gate.cost >= 0 || gate.elapsed >= 0;
}

/* Missing work looks like a gain, so a gate that cannot see all of it must not pass. */
MUST_USE struct error *gate_check_evidence(const struct comparison *comparison, struct gate gate);
/* A note names the first one. */
bool gate_finds_regression(const struct comparison *comparison, struct gate gate,
			   struct notes *notes);
