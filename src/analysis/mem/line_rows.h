/*
 * From the accesses of one cache line to its figures, rows and verdict. It is a step of
 * shared_lines_find, on whose thread it runs, and what it makes belongs to the lines.
 */
#pragma once

#include "analysis/mem/shared_lines.h"

enum { LONGEST_LINE = 128 };

struct line_access {
	struct sampled_access sampled;
	uint32_t line;
	uint32_t graph_context; /* in the report of the graphs */
	/* These are worked out here. */
	uint32_t row;
	uint8_t datum; /* the offset at which what it touched begins */
	enum sharing sharing;
};

/* The rows of the graphs' report, by context and code. */
struct graph_index {
	MAP(struct row_graph) rows;
};

DEFINE_RELEASE(graph_index, map, rows)

/* Reorders the accesses, of which there is at least one. */
MUST_USE struct error *line_rows_make(struct shared_lines *lines, const struct pipeline *pipeline,
				      const struct graph_index *graphs,
				      struct line_access *accesses, size_t count,
				      struct shared_line *out);
void line_rows_release(struct shared_line *line);
