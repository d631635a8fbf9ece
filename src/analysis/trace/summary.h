/*
 * A tracer's sums, and the same as sorted rows. A summary borrows from its tracer, which must not
 * read on meanwhile. The caller releases it. One thread at a time uses both.
 */
#pragma once

#include "analysis/trace/tracer.h"

struct error_count {
	uint64_t key[SPAN_KEY_WORDS]; /* of its row */
	uint64_t error, count;
};

/* The calls of one name, or on one file. The times are of those whose entry was seen. */
struct call_row {
	const char *name;
	uint64_t key[SPAN_KEY_WORDS];
	uint64_t calls, errors, untimed;
	uint64_t total, least, most, median, p99;
	double mean, error_of_mean; /* the second in percent */
	struct traced_file file;
	const struct error_count *error_counts;
	size_t error_kinds;
};

struct call_group {
	const struct calling_thread *thread; /* NULL for a cgroup, or all together */
	const char *cgroup; /* or NULL */
	uint64_t events;
	const struct call_row *rows; /* the longest in total first */
	size_t count;
};

struct call_summary {
	enum tracer_summary kind;
	uint64_t events;
	VEC(struct call_group) groups; /* the busiest last */
	VEC(struct call_row) rows;
	VEC(struct error_count) errors;
	struct arena arena;
};

/* Adds the call that the thread at that place in the table has just ended, by `event`. */
MUST_USE struct error *tracer_sum_call(struct tracer *tracer, struct calling_thread *thread,
				       size_t place, const struct ordered_event *event);

/* Each group keeps at most `most_rows`, unless that is 0. */
MUST_USE struct error *call_summary_make(const struct tracer *tracer, size_t most_rows,
					 struct call_summary *out);
void call_summary_release(struct call_summary *summary);
