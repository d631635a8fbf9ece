/*
 * Sums a named profile's tallies into rows, and walks their stacks. A struct row_sums is scratch
 * space while a report is made: the rows' weights and histograms belong to the report. Only one
 * thread at a time changes it.
 */
#pragma once

#include "analysis/report/report.h"
#include "base/map.h"

/* Frames beyond this many, counted from the leaf with inlined calls, are left out. */
enum { MAX_GRAPH_DEPTH = 8192 };

struct remembered_row {
	uint32_t context, row; /* the context plus one */
};

/* All tables' rows, before they are sorted. */
struct row_sums {
	struct report *report;
	VEC(struct report_row) list;
	VEC(uint32_t) last_tally; /* by row, plus one: a recursive function counts once per stack */
	/* Tallies come context by context, so a code's latest row is mostly the one wanted. */
	struct remembered_row *of_code;
	MAP(uint32_t) former_rows; /* by context and code: those that are not their code's latest */
	uint32_t *table_of_event;
	VEC(struct named_frame) frames; /* of the stack last walked, in the graph's order */
};

MUST_USE struct error *rows_sum(struct row_sums *rows);
void row_sums_release(struct row_sums *rows);

/* Gives a row its weights and histograms, all empty. False without memory. */
MUST_USE bool row_begin(struct report *report, size_t events, struct report_row *row);
uint32_t rows_add(struct row_sums *rows, uint32_t context, uint32_t code);

/* KEY_NONE without memory. */
static inline uint32_t rows_find(struct row_sums *rows, uint32_t context, uint32_t code)
{
	const struct remembered_row *remembered = &rows->of_code[code];

	return LIKELY(remembered->context == context + 1) ? remembered->row
							  : rows_add(rows, context, code);
}

/* True the first time that a tally meets a row. */
static inline bool rows_first_meeting(struct row_sums *rows, uint32_t row, size_t tally)
{
	bool first = rows->last_tally.items[row] != tally + 1;

	rows->last_tally.items[row] = (uint32_t)tally + 1;
	return first;
}

/* Fills rows->frames with a tally's stack. Quickest in the tallies' order. False without memory. */
MUST_USE bool rows_walk(struct row_sums *rows, size_t tally);
struct report_table *rows_table(const struct row_sums *rows, uint32_t context);
