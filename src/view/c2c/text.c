/* The two tables of `c2c report` as text, with a heading for each line. */
#include <inttypes.h>

#include "view/c2c/columns.h"
#include "view/format/wrap.h"
#include "view/report/call_graph.h"

enum { RULE_WIDTH = 70 };

void c2c_add_line_table(const struct shared_lines *lines, struct buffer *out)
{
	struct c2c_layout layout = { .table.out = out, .lines = lines };

	c2c_layout_of_lines(&layout);
	table_fit(&layout.table, TABLE_ROWS_OF(&lines->shown));
	c2c_layout_add_titles(&layout);
	vec_for_each(line, &lines->shown)
		table_add_row(&layout.table, line);
}

static void add_rule(struct buffer *out)
{
	buffer_text(out, "  ");
	buffer_repeat(out, '-', RULE_WIDTH);
	buffer_char(out, '\n');
}

static void add_verdict(const struct shared_line *line, struct buffer *out)
{
	const uint64_t *loads = line->figures.sharing;

	if (loads[SHARING_FALSE] && loads[SHARING_TRUE])
		buffer_printf(out, "  false sharing in %.1f%% of these loads, true in %.1f%%",
			      percent_of(loads[SHARING_FALSE], line->contended),
			      percent_of(loads[SHARING_TRUE], line->contended));
	else if (loads[SHARING_FALSE] || loads[SHARING_TRUE])
		buffer_text(out, loads[SHARING_TRUE] ? "  true sharing" : "  false sharing");
	else if (line->contended)
		buffer_text(out, "  its writer was not sampled");
	if (line->variables)
		format_printable(out, "  (%s)", line->variables);
}

/* The counts that the shares below them are of. */
static void add_line_heading(const struct shared_lines *lines, const struct shared_line *line,
			     struct buffer *out)
{
	bool peer = lines->query->contended == COUNTED_PEER;
	const enum coherence_counter counters[] = {
		peer ? COHERENCE_REMOTE_PEER : COHERENCE_REMOTE_HITM,
		peer ? COHERENCE_LOCAL_PEER : COHERENCE_LOCAL_HITM,
		COHERENCE_STORE_L1_HIT,
		COHERENCE_STORE_L1_MISS,
		COHERENCE_STORE_NO_LEVEL,
	};

	add_rule(out);
	buffer_printf(out, "%7" PRIu64, line->index);
	for (size_t i = 0; i < COUNT_OF(counters); i++)
		buffer_printf(out, "  %7" PRIu64, line->figures.counts.of[counters[i]]);
	buffer_printf(out, "  %#18" PRIx64, line->address);
	add_verdict(line, out);
	buffer_char(out, '\n');
	add_rule(out);
}

void c2c_add_rows(const struct shared_lines *lines, const struct c2c_style *style, size_t first,
		  size_t count, struct buffer *out)
{
	struct c2c_layout layout = { .table.out = out, .lines = lines, .style = style };

	c2c_layout_of_rows(&layout);
	table_fit(&layout.table, (struct table_rows){ 0 });
	for (size_t i = first; i < first + count; i++) {
		layout.line = &lines->shown.items[i];
		table_fit(&layout.table, TABLE_ROWS_OF(&layout.line->rows));
	}
	c2c_layout_add_titles(&layout);
	for (size_t i = first; i < first + count; i++) {
		layout.line = &lines->shown.items[i];
		add_line_heading(lines, layout.line, out);
		vec_for_each(row, &layout.line->rows) {
			table_add_row(&layout.table, row);
			vec_for_each(graph, &row->graphs)
				view_call_graph(&lines->profile.graphs, graph->table, graph->row,
						style->graphs, out);
		}
		buffer_char(out, '\n');
	}
}

void view_c2c_text(const struct shared_lines *lines, const struct c2c_style *style,
		   struct buffer *out)
{
	c2c_add_totals(lines, out);
	if (style->only_totals)
		return;
	buffer_char(out, '\n');
	c2c_add_banner("Shared Data Cache Line Table", out);
	buffer_text(out, "#\n");
	c2c_add_line_table(lines, out);
	buffer_char(out, '\n');
	c2c_add_banner("Shared Cache Line Distribution Pareto", out);
	buffer_text(out, "#\n");
	c2c_add_rows(lines, style, 0, lines->shown.count, out);
}
