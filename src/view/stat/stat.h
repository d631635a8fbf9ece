/*
 * Counts as perf stat prints them: for people, with a separator (-x), or as JSON lines (-j). A view
 * only borrows what it points to, and these only append to `out`, on any thread.
 */
#pragma once

#include "count/metrics.h"

struct stat_style {
	const char *separator; /* or NULL */
	bool json;
	bool metric_only; /* a line for each aggregate, with a column for each metric */
	bool labels_summary; /* among separated intervals, the totals start with "summary" */
	bool repeats; /* show the spread over the rounds */
	bool hides_zeros; /* among all threads of the machine, most are idle */
	const char *thousands; /* between groups of three digits; may be "" */
};

struct stat_view {
	struct stat_style style;
	const struct counts *counts;
	const struct metrics *metrics;
	const uint64_t *run_times; /* nanoseconds for each round, or NULL */
};

/* Whether there will be something to show. */
MUST_USE struct error *stat_view_check(const struct stat_view *view);

/* `time` is in nanoseconds. */
MUST_USE struct error *stat_view_interval(const struct stat_view *view, uint64_t time,
					  bool with_heading, struct buffer *out);
/* `subject` is what was measured, with its quotes; NULL for the totals after intervals. */
MUST_USE struct error *stat_view_totals(const struct stat_view *view, const char *subject,
					struct buffer *out);
/* For -v: each count as the kernel gave it, with its nanoseconds enabled and running. */
void stat_view_readings(const struct stat_view *view, struct buffer *out);
