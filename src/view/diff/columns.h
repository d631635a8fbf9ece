/* The columns of a comparison's table: which there are, and what stands in them. */
#pragma once

#include "view/diff/diff.h"
#include "view/format/color.h"

enum diff_field {
	FIELD_SHARE,
	FIELD_FIGURE,
	FIELD_FORMULA,
	FIELD_PERIOD,
	FIELD_COST,
	FIELD_CHANGE,
	FIELD_RELATIVE,
	FIELD_LOW,
	FIELD_HIGH,
	/* These stand to the left. */
	FIELD_VERDICT,
	FIELD_KEY,
};

struct diff_column {
	enum diff_field field;
	size_t of; /* a side, or a key */
	const char *title;
	size_t width;
};

struct cost_unit {
	double periods;
	const char *name;
	int decimals;
};

struct diff_layout {
	const struct comparison *comparison;
	const struct compared_table *table;
	const struct diff_style *style;
	struct cost_unit unit;
	VEC(struct diff_column) columns;
};

/* Set the first three fields. False without memory. */
MUST_USE bool diff_layout_choose(struct diff_layout *layout);
void diff_layout_release(struct diff_layout *layout);

void add_diff_field(const struct diff_layout *layout, const struct compared_row *row,
		    enum diff_field field, size_t of, struct buffer *out);

static inline enum color color_of_verdict(enum verdict verdict)
{
	return verdict == SLOWER ? COLOR_RED : verdict == FASTER ? COLOR_GREEN : COLOR_PLAIN;
}
