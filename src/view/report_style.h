/* How a report is laid out as text. */
#pragma once

#include "analysis/report.h"

enum graph_value { SHOW_PERCENT, SHOW_PERIOD, SHOW_COUNT };

struct report_style {
	bool quiet; /* no comment lines */
	bool colored;
	bool show_samples, show_period, mark_reference_graph;
	const char *separator; /* between columns; NULL for two spaces */
	enum graph_value graph_value;
	uint64_t graph_limit; /* of top branches or chains per row; 0 for none */
};

/* "12.34%", filled on the left up to `width`. */
void add_percent(struct buffer *out, uint64_t part, uint64_t whole, unsigned width);
/* A cell as text that is safe for a terminal, such as "[.] name (inlined)". */
void add_cell_text(struct buffer *out, const struct cell *cell);
/* The same as a call graph has it: without the level, and an address without leading zeros. */
void add_graph_label(struct buffer *out, const struct cell *cell);
