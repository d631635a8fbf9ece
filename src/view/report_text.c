#include "view/report_text.h"

#include <inttypes.h>

#include "view/call_graph.h"
#include "view/color.h"

enum {
	PERCENT_WIDTH = 8,
	COUNT_WIDTH = 12,
	UNKNOWN_OBJECT_WIDTH = 16,
	LEVEL_INDENT = 3,
	WRITE_BYTES = 128 * 1024
};

enum figure { FIGURE_CHILDREN, FIGURE_SELF, FIGURE_SAMPLES, FIGURE_PERIOD, FIGURES };

struct layout {
	const struct report *report;
	const struct table *table;
	const struct report_style *style;
	struct buffer *out;
	const char *separator, *times;
	bool shows[FIGURES];
	size_t keys[MAX_KEYS], key_count; /* those that have a column */
	size_t widths[MAX_KEYS]; /* by key */
};

/* A column is left out if the filter allows one value only, and all rows do have it. */
static const struct cell *only_value(const struct report *report, const struct filter *filter,
				     size_t key)
{
	const struct sort_key *sort_key = &report->query->keys.of[key];
	const struct textset *names = sort_key->aspect == KEY_COMM  ? &filter->comms
				      : sort_key->aspect == KEY_DSO ? &filter->dsos
								    : &filter->symbols;
	bool filtered = sort_key->aspect == KEY_COMM ||
			(sort_key->subject == OF_CODE && sort_key->aspect <= KEY_SYMBOL);
	const struct cell *value = NULL;

	if (!filtered || names->texts.count != 1 || report->query->hierarchy)
		return NULL;
	vec_for_each(table, &report->tables)
		vec_for_each(row, &table->rows) {
			if (value && value->text != report_cell(report, row, key)->text)
				return NULL;
			value = report_cell(report, row, key);
		}
	return value;
}

static bool lacks_field(const struct table *table, const struct sort_key *key)
{
	for (uint32_t i = 0; key->fields && i < table->event_count; i++)
		if (key->fields[table->first_event + i])
			return false;
	return key->fields;
}

static void choose_columns(struct layout *layout, const struct filter *filter)
{
	const struct query *query = layout->report->query;

	layout->key_count = 0;
	for (size_t key = 0; key < query->keys.count; key++)
		if (!only_value(layout->report, filter, key) &&
		    (query->hierarchy || !lacks_field(layout->table, &query->keys.of[key])))
			layout->keys[layout->key_count++] = key;
	if (layout->key_count)
		return;
	for (; layout->key_count < query->keys.count; layout->key_count++)
		layout->keys[layout->key_count] = layout->key_count;
}

void view_notes(const struct notes *notes, struct buffer *out)
{
	vec_for_each(note, &notes->texts)
		for (const char *line = *note; *line; line += *line == '\n') {
			size_t length = strcspn(line, "\n");

			buffer_text(out, line == *note ? "# Note: " : "#   ");
			buffer_printable(out, line, length);
			buffer_char(out, '\n');
			line += length;
		}
	if (notes->texts.count)
		buffer_text(out, "#\n");
}

void view_report_preamble(const struct report *report, const struct overview *overview,
			  const struct notes *notes, struct buffer *out)
{
	const struct pipeline *pipeline = overview->pipeline;
	const struct stream_counts *counts = &pipeline_counts(pipeline)->records;

	view_overview(overview, "# ", out);
	if (report->query->measure != MEASURE_PERIOD)
		buffer_text(
			out,
			report->query->measure == MEASURE_WEIGHT
				? "# Shares:   of the samples' weights, such as latencies, and not of their periods\n"
				: "# Shares:   of the branch records in the samples, and not of their periods\n");
	for (size_t key = 0; key < report->query->keys.count; key++) {
		const struct cell *value =
			only_value(report, &pipeline_options(pipeline)->filter, key);

		if (!value)
			continue;
		buffer_printf(out, "# %s: ", report->query->keys.of[key].name);
		buffer_printable(out, value->text, value->length);
		buffer_char(out, '\n');
	}
	buffer_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
		      stream_lost(counts) + counts->dropped_by_hardware);
	view_notes(notes, out);
}

static void add_event_names(const struct layout *layout)
{
	const struct table *table = layout->table;
	const struct recorded_event *events =
		&layout->report->recording->events.items[table->first_event];
	const char *group = events->group_name ? events->group_name : "anon group";
	bool braces = table->event_count > 1 && events->group_size == table->event_count;
	struct buffer *out = layout->out;

	buffer_text(out, table->event_count > 1 ? "events '" : "event '");
	buffer_printable(out, group, braces ? strlen(group) : 0);
	buffer_text(out, braces ? " { " : "");
	for (uint32_t i = 0; i < table->event_count; i++) {
		buffer_text(out, i ? ", " : "");
		buffer_printable_text(out, events[i].name);
	}
	buffer_text(out, braces ? " }'" : "'");
	if (layout->style->mark_reference_graph && !event_has_stacks(&events->attr))
		buffer_text(out, ", show reference callgraph");
}

static struct weight table_total(const struct report *report, const struct table *table)
{
	struct weight total = { 0 };

	for (uint32_t i = 0; i < table->event_count; i++)
		weight_add(&total, report_total(report, table->first_event + i));
	return total;
}

static void add_summary(const struct layout *layout)
{
	const struct query *query = layout->report->query;
	struct weight total = table_total(layout->report, layout->table);
	struct buffer *out = layout->out;
	const char *unit = " KMG";

	for (; total.samples > 1000 && unit[1]; unit++)
		total.samples /= 1000;
	buffer_printf(out, "# Samples: %" PRIu64 "%c of ", total.samples, *unit);
	add_event_names(layout);
	if (layout->times)
		buffer_printf(out, " (time slices: %s)", layout->times);
	if (query->measure != MEASURE_WEIGHT) {
		buffer_printf(out, "\n# Event count (approx.): %" PRIu64 "\n#\n", total.period);
		return;
	}
	buffer_printf(out, "\n# Total weight : %" PRIu64 "\n# Sort order   : ", total.period);
	for (size_t key = 0; key < query->keys.count; key++)
		buffer_printf(out, "%s%s", key ? "," : "", query->keys.of[key].name);
	buffer_text(out, "\n#\n");
}

static size_t cell_width(const struct sort_key *key, const struct cell *cell,
			 struct buffer *scratch)
{
	size_t start = scratch->size;

	add_cell_text(scratch, cell);

	size_t width = scratch->size - start;
	scratch->size = start;
	return key->aspect == KEY_DSO && strcmp(cell->text, "[unknown]") == 0 ? UNKNOWN_OBJECT_WIDTH
									      : width;
}

static void measure_columns(struct layout *layout)
{
	const struct report *report = layout->report;
	const struct sort_keys *keys = &report->query->keys;
	const struct cell *previous[MAX_KEYS] = { 0 };

	for (size_t key = 0; key < keys->count; key++)
		layout->widths[key] = MAX(strlen(keys->of[key].header), keys->of[key].least_width);
	vec_for_each(row, &layout->table->rows) {
		report_look_ahead(report, layout->table, row);
		for (size_t key = 0; key < keys->count; key++) {
			const struct cell *cell = report_cell(report, row, key);
			size_t width = cell == previous[key]
					       ? 0
					       : cell_width(&keys->of[key], cell, layout->out);

			layout->widths[key] = MAX(layout->widths[key], width);
			previous[key] = cell;
		}
	}
}

static size_t figure_width(const struct layout *layout, enum figure figure)
{
	return (size_t)layout->table->event_count *
	       (figure <= FIGURE_SELF ? PERCENT_WIDTH : COUNT_WIDTH);
}

static size_t hierarchy_indent(const struct layout *layout)
{
	return layout->report->query->hierarchy && !layout->style->separator
		       ? (layout->key_count - 1) * LEVEL_INDENT
		       : 0;
}

static void add_title(const struct layout *layout, const char *title, size_t width,
		      bool right_aligned, bool dots)
{
	if (dots)
		buffer_repeat(layout->out, '.', width);
	else
		buffer_printf(layout->out, right_aligned ? "%*s" : "%-*s", (int)width, title);
}

static void add_hierarchy_title(const struct layout *layout, bool dots)
{
	const struct sort_key *keys = layout->report->query->keys.of;
	size_t start = layout->out->size, width = 0;

	for (size_t key = 0; key < layout->key_count; key++) {
		buffer_printf(layout->out, "%s%s", key ? " / " : "",
			      keys[key].header + strspn(keys[key].header, " "));
		width = MAX(width, key * LEVEL_INDENT + layout->widths[key]);
	}
	if (dots) {
		width = MAX(width, layout->out->size - start);
		layout->out->size = start;
		buffer_repeat(layout->out, '.', width);
	}
}

static void add_titles(const struct layout *layout, bool dots)
{
	const struct query *query = layout->report->query;
	const char *const titles[FIGURES] = { "Children", query->children ? "Self" : "Overhead",
					      "Samples", "Period" };

	buffer_text(layout->out, "# ");
	buffer_repeat(layout->out, dots ? '.' : ' ', hierarchy_indent(layout));
	for (enum figure figure = 0; figure < FIGURES; figure++) {
		if (!layout->shows[figure])
			continue;
		add_title(layout, titles[figure], figure_width(layout, figure), true, dots);
		/* A hierarchy underlines its figures as one. */
		bool joined = dots && query->hierarchy &&
			      memchr(&layout->shows[figure] + 1, true, FIGURES - figure - 1);
		buffer_text(layout->out, joined ? ".." : layout->separator);
	}
	for (size_t i = 0; i < layout->key_count && !query->hierarchy; i++) {
		const struct sort_key *key = &query->keys.of[layout->keys[i]];

		buffer_text(layout->out, i ? layout->separator : "");
		add_title(layout, key->header, layout->widths[layout->keys[i]], key->right_aligned,
			  dots);
	}
	if (query->hierarchy)
		add_hierarchy_title(layout, dots);
	buffer_char(layout->out, '\n');
}

static void pad_to(struct buffer *out, size_t start, size_t width)
{
	buffer_repeat(out, ' ', width - MIN(width, out->size - start));
}

static void add_figure(const struct layout *layout, const struct row *row, enum figure figure)
{
	struct buffer *out = layout->out;
	size_t start = out->size;
	bool packed = layout->style->separator, colored = layout->style->colored;

	for (uint32_t i = 0; i < layout->table->event_count; i++) {
		struct weight weight = figure == FIGURE_CHILDREN ? row->children[i] : row->self[i];
		uint64_t total =
			report_total(layout->report, layout->table->first_event + i).period;
		enum color color = colored && figure <= FIGURE_SELF
					   ? color_of_percent(percent_of(weight.period, total))
					   : COLOR_PLAIN;

		start += color_begin(out, colored, color);
		buffer_char(out, ' ');
		if (figure <= FIGURE_SELF)
			add_percent(out, weight.period, total, packed ? 0 : PERCENT_WIDTH - 1);
		else
			buffer_decimal(out,
				       figure == FIGURE_SAMPLES ? weight.samples : weight.period,
				       packed ? 0 : COUNT_WIDTH - 1, ' ');
		start += color_end(out, colored, color);
	}
	pad_to(out, start, figure_width(layout, figure));
}

static bool pads_at_line_end(enum key_aspect aspect)
{
	return aspect != KEY_SYMBOL && aspect != KEY_SYMBOL_OFFSET && aspect != KEY_SOURCE_LINE &&
	       aspect != KEY_SOURCE_FILE && aspect != KEY_TRACE;
}

static void add_key(const struct layout *layout, const struct row *row, size_t key, bool last)
{
	const struct sort_key *sort_key = &layout->report->query->keys.of[key];
	const char *separator = layout->style->separator;
	struct buffer *out = layout->out;
	size_t start = out->size;

	add_cell_text(out, report_cell(layout->report, row, key));
	for (size_t i = start; separator && i < out->size; i++)
		if (out->data[i] == separator[0])
			out->data[i] = '.';

	size_t length = out->size - start;
	if (!last || pads_at_line_end(sort_key->aspect))
		pad_to(out, start, layout->widths[key]);
	if (sort_key->right_aligned && !out->failed) {
		memmove(out->data + out->size - length, out->data + start, length);
		memset(out->data + start, ' ', out->size - start - length);
	}
}

static void add_row(const struct layout *layout, const struct row *row)
{
	struct buffer *out = layout->out;

	buffer_repeat(out, ' ', row->level * LEVEL_INDENT + (layout->style->separator ? 0 : 2));
	for (enum figure figure = 0; figure < FIGURES; figure++) {
		if (!layout->shows[figure])
			continue;
		add_figure(layout, row, figure);
		buffer_text(out, layout->separator);
	}
	if (layout->report->query->hierarchy) {
		buffer_repeat(out, ' ', hierarchy_indent(layout));
		add_key(layout, row, row->level, true);
	}
	for (size_t i = 0; i < layout->key_count && !layout->report->query->hierarchy; i++) {
		buffer_text(out, i ? layout->separator : "");
		add_key(layout, row, layout->keys[i], i + 1 == layout->key_count);
	}
	buffer_char(out, '\n');
	if (row->graph)
		view_call_graph(layout->report, layout->table, row, layout->style, out);
}

static struct error *write_table(struct layout *layout, int fd)
{
	measure_columns(layout);
	if (!layout->style->quiet) {
		add_summary(layout);
		add_titles(layout, false);
		if (!layout->style->separator) {
			add_titles(layout, true);
			buffer_text(layout->out, "#\n");
		}
	}
	vec_for_each(row, &layout->table->rows) {
		report_look_ahead(layout->report, layout->table, row);
		if (report_shows(layout->report, layout->table, row))
			add_row(layout, row);
		if (layout->out->size >= WRITE_BYTES)
			TRY(buffer_write(layout->out, fd, "the report"));
	}
	buffer_text(layout->out, "\n\n");
	return NULL;
}

struct error *view_report_tables(const struct report *report, const struct pipeline *pipeline,
				 const struct report_style *style, struct buffer *out, int fd)
{
	struct layout layout = {
		report,
		NULL,
		style,
		out,
		style->separator ? style->separator : "  ",
		pipeline_options(pipeline)->filter.times_as_written,
		.shows = { report->query->children, true, style->show_samples, style->show_period },
	};

	vec_for_each(table, &report->tables) {
		layout.table = table;
		if (!table_total(report, table).samples)
			continue;
		choose_columns(&layout, &pipeline_options(pipeline)->filter);
		TRY(write_table(&layout, fd));
	}
	return buffer_write(out, fd, "the report");
}
