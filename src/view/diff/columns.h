/*
 * The columns of a comparison, which its text and its JSON share. Their rows are `struct
 * compared_row`, their context is a `struct diff_context`, and their argument is a side or a key.
 * They only read those, so any thread may use them.
 */
#pragma once

#include "view/diff/diff.h"
#include "view/format/table.h"

/* In the order of the JSON's members. */
enum diff_field {
	DIFF_COST,
	DIFF_SHARE,
	DIFF_SAMPLES,
	DIFF_FIGURE,
	DIFF_CHANGE,
	DIFF_RELATIVE,
	DIFF_LOW,
	DIFF_HIGH,
	DIFF_VERDICT,
	DIFF_FORMULA,
	DIFF_PERIOD,
	DIFF_KEY,
};

struct diff_context {
	const struct comparison *comparison;
	const struct compared_table *table;
	struct table_unit unit; /* of costs in text */
	bool has_blanks; /* as in perf's layout, for a side that lacks the row */
};

/* `of` is a side, or for DIFF_KEY a key. */
struct table_column diff_column(enum diff_field field, size_t of);
/* Adds that cell to a table whose context is a `struct diff_context`. */
void diff_add_cell(const struct table *table, const struct compared_row *row, enum diff_field field,
		   size_t of);

static inline enum color color_of_verdict(enum verdict verdict)
{
	return verdict == SLOWER ? COLOR_RED : verdict == FASTER ? COLOR_GREEN : COLOR_PLAIN;
}
