#include "view/report/table.h"

#include <inttypes.h>

#include "base/text.h"
#include "view/format/formula.h"
#include "view/format/table.h"
#include "view/format/wrap.h"
#include "view/report/call_graph.h"

enum { UNKNOWN_DSO_WIDTH = 16, ADDRESS_WIDTH = 18, LEVEL_INDENT = 3 };

struct placed_column {
	struct report_column column;
	bool is_interval; /* of the share before it */
	bool is_cut; /* the width is the user's */
	size_t width; /* of a figure: for each event */
};

struct report_table_layout {
	const struct report *report;
	const struct report_table *table;
	const struct report_style *style;
	struct buffer *out;
	const char *separator;
	/* In a hierarchy the keys come last, and share one place. */
	struct placed_column columns[MAX_COLUMNS + FIGURES];
	size_t count, key_count;
	size_t event_count; /* of those shown */
};

const struct cell *report_only_value(const struct report *report, const struct filter *filter,
				     size_t key)
{
	const struct sort_key *sort_key = &report->query->keys.of[key];
	const struct textset *names = sort_key->aspect == KEY_COMM  ? &filter->comms
				      : sort_key->aspect == KEY_DSO ? &filter->dsos
								    : &filter->symbols;
	bool filtered = sort_key->aspect == KEY_COMM ||
			(sort_key->subject == OF_CODE &&
			 (sort_key->aspect == KEY_DSO || sort_key->aspect == KEY_SYMBOL));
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

static bool lacks_field(const struct report_table *table, const struct sort_key *key)
{
	for (uint32_t i = 0; key->fields && i < table->event_count; i++)
		if (key->fields[table->first_event + i])
			return false;
	return key->fields;
}

static void place(struct report_table_layout *layout, struct report_column column)
{
	const struct report_style *style = layout->style;
	bool is_share = !column.is_key && figure_is_share(column.number);

	layout->key_count += column.is_key;
	layout->columns[layout->count++] = (struct placed_column){
		.column = column, .width = column.is_key ? 0 : report_figures[column.number].width
	};
	if (is_share && style->error_bars &&
	    !figure_is_second(layout->report->query, column.number))
		layout->columns[layout->count++] = (struct placed_column){
			.column = column, .is_interval = true, .width = INTERVAL_WIDTH
		};
}

static void choose_columns(struct report_table_layout *layout, const struct filter *filter)
{
	const struct query *query = layout->report->query;
	bool needless[MAX_KEYS], any_key = false;

	for (size_t key = 0; key < query->keys.count; key++) {
		needless[key] =
			report_only_value(layout->report, filter, key) ||
			(!query->hierarchy && lacks_field(layout->table, &query->keys.of[key]));
		any_key |= !needless[key];
	}
	for (size_t i = 0; i < query->columns.count; i++) {
		struct report_column column = query->columns.of[i];

		if (column.is_key ? !needless[column.number] || !any_key
				  : report_has_figure(layout->report, layout->table, column.number))
			place(layout, column);
	}
}

/* As perf's -v: the address, and a letter for where the name is from. */
static void add_cell(const struct report_table_layout *layout, const struct sort_key *key,
		     const struct cell *cell)
{
	if (UNLIKELY(layout->report->query->verbose) && key->aspect == KEY_SYMBOL)
		buffer_printf(layout->out, "%#-*" PRIx64 " %c ", ADDRESS_WIDTH, cell->number,
			      cell->is_address	   ? '!'
			      : cell->level == 'k' ? 'k'
						   : 'd');
	add_cell_text(layout->out, cell);
}

static size_t cell_width(const struct report_table_layout *layout, const struct sort_key *key,
			 const struct cell *cell)
{
	size_t start = layout->out->size;

	add_cell(layout, key, cell);

	size_t width = layout->out->size - start;
	layout->out->size = start;
	return key->aspect == KEY_DSO && strcmp(cell->text, "[unknown]") == 0 ? UNKNOWN_DSO_WIDTH
									      : width;
}

static void measure_keys(const struct report_table_layout *layout, size_t widths[static MAX_KEYS])
{
	const struct report *report = layout->report;
	const struct sort_keys *keys = &report->query->keys;
	const struct cell *previous[MAX_KEYS] = { 0 };
	struct summed_cell room;

	for (size_t key = 0; key < keys->count; key++)
		widths[key] = MAX(strlen(keys->of[key].header), keys->of[key].least_width);
	vec_for_each(row, &layout->table->rows) {
		report_look_ahead(report, layout->table, row);
		for (size_t key = 0; key < keys->count; key++) {
			const struct cell *cell = report_shown_cell(report, row, key, &room);
			size_t width = cell == previous[key] && cell != &room.cell
					       ? 0
					       : cell_width(layout, &keys->of[key], cell);

			widths[key] = MAX(widths[key], width);
			previous[key] = cell;
		}
	}
}

/* A name may be cut to the width that the user wants. A number is never cut. */
static void measure_columns(struct report_table_layout *layout)
{
	size_t of_key[MAX_KEYS] = { 0 };
	const uint16_t *wanted = layout->style->widths;

	measure_keys(layout, of_key);
	for (struct placed_column *at = layout->columns; at < layout->columns + layout->count;
	     at++) {
		size_t wish = at->is_interval ? 0 : *wanted++;

		at->is_cut = at->column.is_key && wish;
		if (at->column.is_key)
			at->width = wish ? wish : of_key[at->column.number];
		else
			at->width = MAX(at->width, wish);
	}
}

static const struct sort_key *key_of(const struct report_table_layout *layout,
				     const struct placed_column *at)
{
	return &layout->report->query->keys.of[at->column.number];
}

/* How many columns stand side by side in every row. */
static size_t flat_count(const struct report_table_layout *layout)
{
	return layout->count - (layout->report->query->hierarchy ? layout->key_count : 0);
}

static size_t hierarchy_indent(const struct report_table_layout *layout)
{
	return layout->report->query->hierarchy && !layout->style->separator
		       ? (layout->key_count - 1) * LEVEL_INDENT
		       : 0;
}

static void add_title(const struct report_table_layout *layout, const struct placed_column *at,
		      bool dots)
{
	const struct query *query = layout->report->query;
	bool both =
		columns_have(&query->columns, (struct report_column){ .number = FIGURE_CHILDREN });
	const char *title = at->column.is_key ? key_of(layout, at)->header
			    : at->is_interval ? "95% interval"
					      : figure_title(at->column.number, both);
	int width = (int)(at->width * (at->column.is_key ? 1 : layout->event_count));

	if (dots)
		buffer_repeat(layout->out, '.', (size_t)width);
	else
		buffer_printf(layout->out,
			      !at->column.is_key || key_of(layout, at)->right_aligned ? "%*.*s"
										      : "%-*.*s",
			      width, width, title);
}

static void add_hierarchy_title(const struct report_table_layout *layout, bool dots)
{
	const struct placed_column *keys = layout->columns + flat_count(layout);
	size_t start = layout->out->size, width = 0;

	for (size_t level = 0; level < layout->key_count; level++) {
		const char *title = key_of(layout, &keys[level])->header;

		buffer_printf(layout->out, "%s%s", level ? " / " : "", title + strspn(title, " "));
		width = MAX(width, level * LEVEL_INDENT + keys[level].width);
	}
	if (dots) {
		width = MAX(width, layout->out->size - start);
		layout->out->size = start;
		buffer_repeat(layout->out, '.', width);
	}
}

static const char *heading_of(const struct placed_column *at)
{
	return at->column.is_key ? NULL : report_figures[at->column.number].heading;
}

/* A line above the titles, if any figure has a heading: "---- Cache ----". */
static void add_headings(const struct report_table_layout *layout)
{
	const struct placed_column *at = layout->columns, *end = at + flat_count(layout);
	size_t gap = strlen(layout->separator), blanks = hierarchy_indent(layout);
	struct buffer *out = layout->out;
	const char *opening = "# ";

	while (at < end) {
		const char *heading = heading_of(at);
		size_t width = 0;

		for (; at < end && (heading && heading_of(at) ? text_equal(heading_of(at), heading)
							      : heading_of(at) == heading);
		     at++)
			width += at->width * (at->column.is_key ? 1 : layout->event_count) + gap;
		if (!heading) {
			blanks += width;
			continue;
		}

		size_t dashes = width - MIN(width, gap + strlen(heading) + strlen("  "));
		buffer_printf(out, "%s%*s", opening, (int)blanks, "");
		buffer_repeat(out, '-', dashes / 2);
		buffer_printf(out, " %s ", heading);
		buffer_repeat(out, '-', dashes - dashes / 2);
		opening = "";
		blanks = gap;
	}
	buffer_text(out, *opening ? "" : "\n");
}

static void add_titles(const struct report_table_layout *layout, bool dots)
{
	bool hierarchy = layout->report->query->hierarchy;
	enum color color = dots ? COLOR_PLAIN : COLOR_BOLD;
	struct buffer *out = layout->out;
	size_t start = out->size;

	buffer_text(out, "# ");
	color_begin(out, layout->style->colored, color);
	buffer_repeat(out, dots ? '.' : ' ', hierarchy_indent(layout));
	for (size_t i = 0; i < flat_count(layout); i++) {
		add_title(layout, &layout->columns[i], dots);
		/* A hierarchy underlines its figures as one. */
		if (i + 1 < layout->count)
			buffer_text(out, dots && hierarchy && i + 1 < flat_count(layout)
						 ? ".."
						 : layout->separator);
	}
	if (hierarchy)
		add_hierarchy_title(layout, dots);
	color_end(out, layout->style->colored, color);
	buffer_char(out, '\n');
	formula_defuse_lines(out, start, layout->style->separator);
}

static void add_figure(const struct report_table_layout *layout, const struct report_row *row,
		       const struct placed_column *at)
{
	enum report_figure figure = at->column.number;
	unsigned width = layout->style->separator ? 0 : (unsigned)at->width - 1;
	struct buffer *out = layout->out;
	size_t start = out->size;

	for (uint32_t i = 0; i < layout->table->event_count; i++) {
		uint32_t event = layout->table->first_event + i;
		struct weight total = report_figure_total(layout->report, figure, event);
		struct weight part =
			report_figure_of(layout->report, layout->table, row, figure, i);

		if (!shows_event(layout->report, layout->style, event))
			continue;
		buffer_char(out, ' ');
		if (at->is_interval)
			add_interval(out, report_interval(layout->report, event, part, total),
				     width);
		else
			start += add_weight_text(out, report_figures[figure].form, part,
						 total.period, width, layout->style->colored);
	}
	pad_from(out, start, at->width * layout->event_count);
}

static bool pads_at_line_end(enum key_aspect aspect)
{
	return aspect != KEY_SYMBOL && aspect != KEY_SYMBOL_OFFSET && aspect != KEY_SOURCE_LINE &&
	       aspect != KEY_SOURCE_FILE && aspect != KEY_TRACE && aspect != KEY_COMMAND_LINE;
}

/* Never in the middle of a UTF-8 character. */
static void cut_to(struct buffer *out, size_t start, size_t width)
{
	if (out->size - start <= width)
		return;
	out->size = start + width;
	while (out->size > start && (out->data[out->size] & 0xc0) == 0x80)
		out->size--;
}

static void add_key(const struct report_table_layout *layout, const struct report_row *row,
		    const struct placed_column *at, bool last)
{
	const struct sort_key *key = key_of(layout, at);
	const char *separator = layout->style->separator;
	struct buffer *out = layout->out;
	size_t start = out->size;
	struct summed_cell room;

	add_cell(layout, key, report_shown_cell(layout->report, row, at->column.number, &room));
	if (at->is_cut)
		cut_to(out, start, at->width);
	if (separator)
		escape_separator(out, start, separator, ESCAPE_DOTS);
	if (last && !pads_at_line_end(key->aspect))
		return;
	if (key->right_aligned)
		insert_repeated(out, start, ' ', at->width - MIN(at->width, out->size - start));
	else
		pad_from(out, start, at->width);
}

static void add_row(const struct report_table_layout *layout, const struct report_row *row)
{
	struct buffer *out = layout->out;
	size_t flat = flat_count(layout);

	buffer_repeat(out, ' ', row->level * LEVEL_INDENT + (layout->style->separator ? 0 : 2));
	for (size_t i = 0; i < flat; i++) {
		bool last = i + 1 == layout->count;

		if (layout->columns[i].column.is_key)
			add_key(layout, row, &layout->columns[i], last);
		else
			add_figure(layout, row, &layout->columns[i]);
		buffer_text(out, last ? "" : layout->separator);
	}
	if (flat < layout->count) {
		buffer_repeat(out, ' ', hierarchy_indent(layout));
		add_key(layout, row, &layout->columns[flat + row->level], true);
	}
	buffer_char(out, '\n');
	if (row->graph) {
		size_t start = out->size;

		view_call_graph(layout->report, layout->table, row, layout->style, out);
		formula_defuse_lines(out, start, layout->style->separator);
	}
}

struct error *view_report_table(const struct report *report, const struct report_table *table,
				const struct filter *filter, const struct report_style *style,
				struct buffer *out, int fd)
{
	struct report_table_layout layout = { .report = report,
					      .table = table,
					      .style = style,
					      .out = out,
					      .separator =
						      style->separator ? style->separator : "  " };

	for (uint32_t i = 0; i < table->event_count; i++)
		layout.event_count += shows_event(report, style, table->first_event + i);
	choose_columns(&layout, filter);
	measure_columns(&layout);
	if (!style->quiet && !style->separator)
		add_headings(&layout);
	if (!style->quiet)
		add_titles(&layout, false);
	if (!style->quiet && !style->separator) {
		add_titles(&layout, true);
		buffer_text(out, "#\n");
	}
	vec_for_each(row, &table->rows) {
		report_look_ahead(report, table, row);
		if (report_shows(report, table, row))
			add_row(&layout, row);
		TRY(buffer_write_if_full(out, fd, "the report"));
	}
	return NULL;
}
