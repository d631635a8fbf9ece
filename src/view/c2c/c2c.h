/*
 * `c2c report`: perf's totals, its table of shared cache lines, and the rows of each line. These
 * only read the lines and append to their output, on any thread.
 */
#pragma once

#include "analysis/mem/shared_lines.h"
#include "view/format/table.h"
#include "view/report/style.h"

enum node_detail { NODES_NUMBERS, NODES_FIGURES, NODES_CPUS, NODE_DETAILS };

struct c2c_style {
	const struct report_style *graphs;
	enum node_detail nodes;
	bool only_totals, full_symbols;
};

void view_c2c_text(const struct shared_lines *lines, const struct c2c_style *style,
		   struct buffer *out);
void view_c2c_json(const struct shared_lines *lines, const struct c2c_style *style,
		   const struct notes *notes, struct buffer *out);

/* The parts of those, which the browser shows too. */
void c2c_add_totals(const struct shared_lines *lines, struct buffer *out);
void c2c_add_json_totals(const struct shared_lines *lines, struct json *json);
void c2c_add_banner(const char *title, struct buffer *out);
/* What the lines are ordered by: "Total HITMs". */
const char *c2c_order_name(const struct sharing_query *query);

enum { C2C_TITLE_LINES = 4 };

/* The titles, and then a line of text for each shared line. */
void c2c_add_line_table(const struct shared_lines *lines, struct buffer *out);
/* The titles, and then the rows of `count` lines from `first` on. */
void c2c_add_rows(const struct shared_lines *lines, const struct c2c_style *style, size_t first,
		  size_t count, struct buffer *out);
