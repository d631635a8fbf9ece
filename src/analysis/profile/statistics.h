/*
 * How far chance can move a figure that was estimated from samples or from runs. These functions
 * keep no state, so any thread may call them.
 */
#pragma once

#include "analysis/profile/profile.h"

struct confidence_interval {
	double low, high;
};

static inline double mean_period(struct weight weight)
{
	return weight.samples ? (double)weight.period / (double)weight.samples : 0;
}

/*
 * A 95% interval for the share part.period / whole.period, from 0 to 1 (Wilson's). Samples with
 * uneven periods tell less than as many even ones. `squares` is the sum of the squared periods of
 * the whole; with 0, only the difference between the part's mean period and the rest's counts.
 */
struct confidence_interval share_interval(struct weight part, struct weight whole, double squares);

/* The x for which |X| > x has this chance, which lies between 0 and 1: 0.05 gives 1.96. */
double normal_critical(double chance);
/* The same for Student's t with at least one degree of freedom. */
double student_critical(double chance, size_t freedom);
