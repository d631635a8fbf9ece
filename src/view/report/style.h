/* How a report is laid out as text. */
#pragma once

#include "analysis/report/report.h"

enum { INTERVAL_WIDTH = sizeof(" [10.00-100.00]") - 1 };

enum graph_value { SHOW_PERCENT, SHOW_PERIOD, SHOW_COUNT };

struct report_style {
	bool quiet; /* no comment lines */
	bool colored;
	bool error_bars, mark_reference_graph;
	bool show_empty; /* events without samples */
	bool widths_given;
	uint16_t widths[MAX_COLUMNS]; /* from left to right; 0 for as wide as needed */
	const char *separator; /* between columns; NULL for two spaces */
	enum graph_value graph_value;
	uint64_t graph_limit; /* of top branches or chains per row; 0 for none */
};

static inline bool shows_event(const struct report *report, const struct report_style *style,
			       uint32_t event)
{
	return style->show_empty || report->named.totals[event].all.samples;
}

/* "12.34%", filled on the left up to `width`. */
void add_percent(struct buffer *out, uint64_t part, uint64_t whole, unsigned width);
/* The same in its colour. Returns how many of the bytes take no room on the screen. */
size_t add_share(struct buffer *out, const struct report_style *style, uint64_t part,
		 uint64_t whole, unsigned width);
/* "[11.20-13.55]", from percentages. */
void add_interval(struct buffer *out, struct confidence_interval interval, unsigned width);
/* A cell as text that is safe for a terminal, such as "[.] name (inlined)". */
void add_cell_text(struct buffer *out, const struct cell *cell);
/* The same as a call graph has it: without the level, and an address without leading zeros. */
void add_graph_label(struct buffer *out, const struct cell *cell);
