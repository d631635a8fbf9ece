/* Sums a named profile's tallies into rows, and walks their stacks. */
#pragma once

#include "analysis/report/report.h"

/* Frames beyond this many, counted from the leaf with inlined calls, are left out. */
enum { MAX_GRAPH_DEPTH = 8192 };

struct remembered_row {
	uint32_t context, row; /* the context plus one */
};

/* All tables' rows, before they are sorted. */
struct rows {
	struct report *report;
	VEC(struct row) list;
	VEC(uint32_t) last_tally; /* by row, plus one: a recursive function counts once per stack */
	/* Tallies come context by context, so a code's latest row is mostly the one wanted. */
	struct remembered_row *of_code;
	struct keyset
		former_keys; /* context and code of the rows that are not their code's latest */
	VEC(uint32_t) former_rows;
	uint32_t *table_of_event;
	VEC(struct step) steps; /* of the stack last walked, in the graph's order */
};

struct error *rows_sum(struct rows *rows);
void rows_release(struct rows *rows);

uint32_t rows_add(struct rows *rows, uint32_t context, uint32_t code);

/* KEY_NONE without memory. */
static inline uint32_t rows_find(struct rows *rows, uint32_t context, uint32_t code)
{
	const struct remembered_row *remembered = &rows->of_code[code];

	return LIKELY(remembered->context == context + 1) ? remembered->row
							  : rows_add(rows, context, code);
}

/* True the first time that a tally meets a row. */
static inline bool rows_first_meeting(struct rows *rows, uint32_t row, size_t tally)
{
	bool first = rows->last_tally.items[row] != tally + 1;

	rows->last_tally.items[row] = (uint32_t)tally + 1;
	return first;
}

/* Fills rows->steps with a tally's stack. Quickest in the tallies' order. False without memory. */
MUST_USE bool rows_walk(struct rows *rows, size_t tally);
struct table *rows_table(const struct rows *rows, uint32_t context);
