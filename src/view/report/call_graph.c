#include "view/report/call_graph.h"

#include "view/format/wrap.h"

enum { MARGIN = 12, TRUNK_INDENT = 3, LEVEL_WIDTH = 11 };

struct call_graph_drawing {
	const struct report *report;
	const struct report_style *style;
	struct buffer *out;
	struct buffer prefix; /* the margin, and the bars of the levels above */
	uint32_t event;
	struct weight total;
	bool relative;
};

static void call_graph_drawing_release(struct call_graph_drawing *drawing)
{
	drawing->out->failed |= drawing->prefix.failed;
	buffer_release(&drawing->prefix);
}

static void add_value(const struct call_graph_drawing *drawing, struct weight weight,
		      struct weight whole)
{
	const struct report_style *style = drawing->style;

	add_weight_text(drawing->out, style->graph_value, weight, whole.period, 0, style->colored);
	if (style->error_bars && style->graph_value == SHOW_PERCENT)
		add_interval(drawing->out,
			     report_interval(drawing->report, drawing->event, weight, whole), 0);
}

static void add_label_line(const struct call_graph_drawing *drawing, uint32_t label)
{
	add_graph_label(drawing->out, report_label(drawing->report, label));
	buffer_char(drawing->out, '\n');
}

static void start_line(const struct call_graph_drawing *drawing, const char *text)
{
	buffer_add(drawing->out, drawing->prefix.data, drawing->prefix.size);
	buffer_text(drawing->out, text);
}

static void add_fork(const struct call_graph_drawing *drawing, bool last, struct weight weight,
		     struct weight whole)
{
	start_line(drawing, last ? " --" : "|--");
	add_value(drawing, weight, whole);
	buffer_text(drawing->out, "--");
}

/* `whole` is what the branches' shares are of, and `limit` how many are drawn. */
static void draw_branches(struct call_graph_drawing *drawing, const struct call_node *node,
			  struct weight whole, uint64_t limit)
{
	size_t count = MIN(node->branch_count, limit ? limit : SIZE_MAX),
	       prefix_size = drawing->prefix.size;
	struct weight rest = whole;

	for (size_t i = 0; i < count; i++) {
		const struct call_node *branch = &node->branches[i];

		rest.period -= branch->total.period;
		rest.samples -= branch->total.samples;

		bool last = i + 1 == count && !(drawing->relative && rest.period);
		start_line(drawing, "|          \n");
		add_fork(drawing, last, branch->total, drawing->relative ? whole : drawing->total);
		add_label_line(drawing, branch->labels[0]);
		buffer_char(&drawing->prefix, last ? ' ' : '|');
		buffer_repeat(&drawing->prefix, ' ', LEVEL_WIDTH - 1);
		for (size_t frame = 1; frame < branch->length; frame++) {
			start_line(drawing, "");
			add_label_line(drawing, branch->labels[frame]);
		}
		draw_branches(drawing, branch,
			      (struct weight){ branch->total.period - branch->self.period,
					       branch->total.samples - branch->self.samples },
			      0);
		drawing->prefix.size = prefix_size;
	}
	if (drawing->relative && count && rest.period) {
		add_fork(drawing, true, rest, whole);
		buffer_text(drawing->out, "[...]\n");
	}
}

/* Where the rows are sorted by symbol first, a graph does not repeat its row's. */
static bool repeats_row(const struct report *report, const struct report_row *row, uint32_t label)
{
	return report->query->keys.count && report->query->keys.of[0].aspect == KEY_SYMBOL &&
	       report_cell(report, row, 0)->text == report_label(report, label)->text;
}

static void draw_tree(struct call_graph_drawing *drawing, const struct report_row *row)
{
	const struct call_node *node = row->graph;
	size_t start = drawing->out->size;

	buffer_repeat(&drawing->prefix, ' ', MARGIN);
	/* What all stacks share is a trunk, and needs no figure. */
	if (node->branch_count == 1 && node->branches[0].total.period == node->total.period) {
		node = &node->branches[0];
		for (size_t first = repeats_row(drawing->report, row, node->labels[0]), i = first;
		     i < node->length; i++) {
			if (i == first)
				start_line(drawing, "|\n");
			start_line(drawing, i == first ? "---" : "");
			buffer_repeat(&drawing->prefix, ' ', i == first ? TRUNK_INDENT : 0);
			add_label_line(drawing, node->labels[i]);
		}
	}
	draw_branches(drawing, node, node->total, drawing->style->graph_limit);
	if (drawing->out->size != start)
		buffer_char(drawing->out, '\n');
}

/* A node, and the way back to the root. */
struct way {
	const struct call_node *node;
	size_t parent, order;
};

static int heaviest_end_first(const void *first, const void *second)
{
	const struct way *a = first, *b = second;

	return a->node->self.period != b->node->self.period
		       ? COMPARE(b->node->self.period, a->node->self.period)
		       : COMPARE(a->order, b->order);
}

static void add_way(const struct call_graph_drawing *drawing, const struct way *ways,
		    const struct way *way, bool folded)
{
	const char *separator = drawing->style->separator ? drawing->style->separator : ";";

	if (way->parent)
		add_way(drawing, ways, &ways[way->parent], folded);
	for (size_t i = 0; i < way->node->length; i++) {
		if (folded) {
			buffer_text(drawing->out, way->parent || i ? separator : " ");

			/* A name must not hold what parts the frames. */
			size_t start = drawing->out->size;
			add_graph_label(drawing->out,
					report_label(drawing->report, way->node->labels[i]));
			replace_from(drawing->out, start, ';', ':');
			replace_from(drawing->out, start, separator[0], '.');
		} else {
			buffer_repeat(drawing->out, ' ', MARGIN + 4);
			add_label_line(drawing, way->node->labels[i]);
		}
	}
}

static void draw_chains(const struct call_graph_drawing *drawing, const struct report_row *row,
			bool folded)
{
	AUTO_VEC(struct way) ways = { 0 };
	AUTO_VEC(struct way) ends = { 0 };
	uint64_t least = graph_least_period(drawing->report->query, drawing->total.period),
		 limit = drawing->style->graph_limit;

	drawing->out->failed |= !vec_push(&ways, (struct way){ .node = row->graph });
	for (size_t i = 0; i < ways.count; i++) {
		const struct call_node *node = ways.items[i].node;

		if (i && node->self.samples && node->self.period >= least)
			drawing->out->failed |= !vec_push(&ends, ways.items[i]);
		for (size_t branch = 0; branch < node->branch_count; branch++)
			drawing->out->failed |=
				!vec_push(&ways, (struct way){ .node = &node->branches[branch],
							       .parent = i,
							       .order = ways.count });
	}
	vec_sort(&ends, heaviest_end_first);
	for (size_t i = 0; i < ends.count && (!limit || i < limit); i++) {
		buffer_repeat(drawing->out, ' ', folded ? 0 : MARGIN - 1);
		add_value(drawing, ends.items[i].node->self, drawing->total);
		buffer_text(drawing->out, folded ? "" : "\n");
		add_way(drawing, ways.items, &ends.items[i], folded);
		buffer_char(drawing->out, '\n');
	}
}

void view_call_graph(const struct report *report, const struct report_table *table,
		     const struct report_row *row, const struct report_style *style,
		     struct buffer *out)
{
	enum graph_form form = report->query->graph.form;
	SCOPED(call_graph_drawing)
	drawing = { .report = report,
		    .style = style,
		    .out = out,
		    .event = table->first_event,
		    .total = report_total(report, table->first_event),
		    .relative = form == GRAPH_RELATIVE };

	if (form == GRAPH_FLAT || form == GRAPH_FOLDED)
		draw_chains(&drawing, row, form == GRAPH_FOLDED);
	else
		draw_tree(&drawing, row);
}
