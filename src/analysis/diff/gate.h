/*
 * diff --fail-above: whether a finished comparison holds a regression above `threshold` percent.
 * These functions only read the comparison, so any thread may call them.
 */
#pragma once

#include "analysis/diff/comparison.h"

/* Missing work looks like a gain, so a gate that cannot see all of it must not pass. */
MUST_USE struct error *gate_check_evidence(const struct comparison *comparison, double threshold);
/* A note names the first one. */
bool gate_finds_regression(const struct comparison *comparison, double threshold,
			   struct notes *notes);
