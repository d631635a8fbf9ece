/*
 * How a report is laid out as text, and the spelling of weights and cells that the browser shares.
 * These keep no state, so any thread may call them.
 */
#pragma once

#include "analysis/report/report.h"

enum { INTERVAL_WIDTH = sizeof(" [10.00-100.00]") - 1 };

struct report_style {
	bool quiet; /* no comment lines */
	bool colored;
	bool error_bars, mark_reference_graph;
	bool show_empty; /* events without samples */
	bool widths_given;
	uint16_t widths[MAX_COLUMNS]; /* from left to right; 0 for as wide as needed */
	const char *separator; /* between columns; NULL for two spaces */
	enum weight_form graph_value;
	uint64_t graph_limit; /* of top branches or chains per row; 0 for none */
};

static inline bool shows_event(const struct report *report, const struct report_style *style,
			       uint32_t event)
{
	return style->show_empty || report->named.totals[event].all.samples;
}

/*
 * A count, or "12.34%" of the period `whole`, filled on the left up to `width`. Only a share is
 * coloured. Returns how many of the bytes take no room on the screen.
 */
size_t add_weight_text(struct buffer *out, enum weight_form form, struct weight weight,
		       uint64_t whole, unsigned width, bool colored);
/* "[11.20-13.55]", from percentages. */
void add_interval(struct buffer *out, struct confidence_interval interval, unsigned width);
/* A cell as text that is safe for a terminal, such as "[.] name (inlined)". */
void add_cell_text(struct buffer *out, const struct cell *cell);
/* The same as a call graph has it: without the level, and an address without leading zeros. */
void add_graph_label(struct buffer *out, const struct cell *cell);
