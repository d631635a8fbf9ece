/*
 * What the slow calls did more of than the others, call for call. It is made from a report that has
 * the key `call_speed` last, which must outlive it. The holder releases it; one thread makes it.
 */
#pragma once

#include "analysis/report/report.h"

#define CALL_SPEED_KEY "call_speed"

/* Mean periods in one call. */
struct call_costs {
	double slow, other;
};

static inline double extra_cost(struct call_costs costs)
{
	return costs.slow - costs.other;
}

struct contrast_row {
	const struct report_row *row; /* has its cells */
	struct call_costs self, children;
	uint64_t slow_samples;
	double rank;
	bool matters_itself; /* and not only by its callees */
};

struct contrast_table {
	uint32_t event;
	struct call_costs total;
	VEC(struct contrast_row) rows; /* what the slow calls did most in excess comes first */
};

struct contrast {
	const struct report *report;
	uint64_t slow_calls, other_calls;
	VEC(struct contrast_table) tables;
};

/* Rows that differ by less than `percent_limit` of the whole difference are left out. */
MUST_USE struct error *contrast_make(const struct report *report,
				     const struct call_windows *windows, double percent_limit,
				     struct contrast *out);
void contrast_release(struct contrast *contrast);
