/* Writes a comparison as text: for each event its totals, and then a table. */
#include "view/report/text.h"
#include "view/diff/columns.h"
#include "view/format/formula.h"
#include "view/format/wrap.h"

enum { MOST_COMMANDS = 5, FORMULA_WIDTH = 70 };

/* One event's table. */
struct diff_layout {
	struct diff_context context;
	const struct diff_style *style;
	struct table table;
	VEC(struct table_column) columns;
	struct arena arena; /* of their titles */
	bool failed;
};

static void diff_layout_release(struct diff_layout *layout)
{
	vec_release(&layout->columns);
	arena_release(&layout->arena);
}

static struct table_unit choose_unit(const struct diff_layout *layout)
{
	static const struct table_unit raw = { .suffix = "", .divisor = 1, .decimals = 2 },
				       times[] = { { "ms", 1e6, 2 }, { "s", 1e9, 2 } },
				       counts[] = { { "", 1, 1 },
						    { "M", 1e6, 2 },
						    { "G", 1e9, 2 } };
	const struct compared_table *table = layout->context.table;
	double largest = 0;

	for (size_t side = 0; side < layout->context.comparison->side_count; side++)
		largest = fmax(largest, row_cost(&table->total, side));
	if (layout->style->separator)
		return raw;
	return attr_is_clock(&table->event->attr) ? times[largest >= 1e11]
						  : counts[(largest >= 1e8) + (largest >= 1e11)];
}

/* A title of NULL and a width of 0 leave the field's own. */
static void add_column(struct diff_layout *layout, enum diff_field field, size_t of,
		       const char *title, unsigned width)
{
	struct table_column column = diff_column(field, of);

	column.title = title ?: column.title;
	column.width = width ?: column.width;
	if (field != DIFF_KEY && layout->context.comparison->side_count > 2)
		column.title = arena_format(&layout->arena, "%s/%zu", column.title, of);
	layout->failed |= !column.title || !vec_push(&layout->columns, column);
}

static void add_side_columns(struct diff_layout *layout, size_t side)
{
	static const struct table_column figures[] = {
		[COMPUTE_DELTA] = { .title = "Delta", .width = 7 },
		[COMPUTE_DELTA_ABS] = { .title = "Delta Abs" },
		[COMPUTE_RATIO] = { .title = "Ratio", .width = 14 },
		[COMPUTE_WDIFF] = { .title = "Weighted diff", .width = 14 },
	};
	enum computation computation = layout->context.comparison->computation;
	bool by_cost = computation == COMPUTE_COST;

	add_column(layout, by_cost ? DIFF_COST : DIFF_FIGURE, side, figures[computation].title,
		   figures[computation].width);
	for (enum diff_field field = DIFF_CHANGE; by_cost && field <= DIFF_VERDICT; field++)
		add_column(layout, field, side, NULL, 0);
	if (layout->style->show_formula)
		add_column(layout, DIFF_FORMULA, side, NULL, by_cost ? 0 : FORMULA_WIDTH);
	if (layout->style->show_period)
		add_column(layout, DIFF_PERIOD, side, NULL, 0);
}

static void choose_columns(struct diff_layout *layout)
{
	const struct comparison *comparison = layout->context.comparison;

	add_column(layout, layout->context.has_blanks ? DIFF_SHARE : DIFF_COST, 0, "Baseline", 0);
	if (layout->style->show_period)
		add_column(layout, DIFF_PERIOD, 0, "Base period", 0);
	for (size_t side = 1; side < comparison->side_count; side++)
		add_side_columns(layout, side);
	for (size_t key = 0; key < comparison->key_count; key++)
		add_column(layout, DIFF_KEY, key, comparison->keys[key].header, 0);
	layout->table.columns = layout->columns.items;
	layout->table.column_count = layout->columns.count;
}

/* Each '@' in `text` stands for the next of these fields. The first cost is the baseline's. */
static void add_sentence(const struct table *table, const struct compared_row *row, size_t side,
			 const char *text)
{
	static const enum diff_field fields[] = { DIFF_COST,	 DIFF_COST, DIFF_CHANGE,
						  DIFF_RELATIVE, DIFF_LOW,  DIFF_HIGH };

	for (size_t i = 0; *text; text++) {
		if (*text == '@')
			diff_add_cell(table, row, fields[i], i ? side : 0);
		else
			buffer_char(table->out, *text);
		i += *text == '@';
	}
}

/* The line of the table's total, under this title. */
static void add_verdict(const struct diff_layout *layout, const char *title, size_t side)
{
	const struct compared_row *total = &layout->context.table->total;
	enum verdict verdict = total->changes[side].verdict;
	struct buffer *out = layout->table.out;

	buffer_printf(out,
		      layout->context.comparison->side_count > 2 ? "# %s/%zu: " : "# %s: ", title,
		      side);
	add_sentence(&layout->table, total, side, "@ -> @, @ (@), interval @ to @: ");
	color_begin(out, layout->style->colored, color_of_verdict(verdict));
	buffer_text(out, verdict_text(verdict));
	color_end(out, layout->style->colored, color_of_verdict(verdict));
	buffer_char(out, '\n');
}

static void add_elapsed(const struct diff_layout *of_event, size_t side)
{
	const struct comparison *comparison = of_event->context.comparison;
	struct diff_layout layout = { .context = { .comparison = comparison,
						   .table = &comparison->elapsed },
				      .style = of_event->style,
				      .table = of_event->table };

	if (!comparison->elapsed.event || of_event->context.table != comparison->tables.items)
		return;
	layout.context.unit = choose_unit(&layout);
	layout.table.context = &layout.context;
	add_verdict(&layout, "Elapsed", side);
}

static void add_total(const struct diff_layout *layout, size_t side, struct buffer *out)
{
	const struct compared_rows *commands = &layout->context.table->commands;

	add_verdict(layout, "Total", side);
	for (size_t i = 0; i < MIN(commands->list.count, MOST_COMMANDS); i++) {
		buffer_text(out, "#   in ");
		diff_add_cell(&layout->table, &commands->list.items[i], DIFF_KEY, 0);
		add_sentence(&layout->table, &commands->list.items[i], side, ": @ -> @, @ (@)\n");
	}
	if (commands->list.count > MOST_COMMANDS)
		buffer_printf(out, "#   and %zu more; -s comm shows all\n",
			      commands->list.count - MOST_COMMANDS);
}

static void add_files(const struct comparison *comparison, struct buffer *out)
{
	buffer_text(out, "# Data files:\n");
	vec_for_each(file, &comparison->files) {
		buffer_printf(out, "#  [%zu] ", file->side);
		buffer_printable_text(out, file->path);
		buffer_text(out, file->side ? " " : " (Baseline)");
		if (file->run_count > 1)
			buffer_printf(out, "%s%zu runs", file->side ? "" : " ", file->run_count);
		buffer_char(out, '\n');
	}
	buffer_text(out, "#\n");
}

static void add_method(const struct comparison *comparison, size_t side, struct buffer *out)
{
	size_t before = comparison->sides[0].count, after = comparison->sides[side].count;

	if (side_has_spread(comparison, side))
		buffer_printf(
			out,
			"# Means of %zu and %zu runs%s. Intervals cover run-to-run spread, at 95%% for all rows together.\n",
			before, after, comparison->alternates[side] ? ", taken in turns" : "");
	else
		buffer_text(
			out,
			"# One run a side: intervals cover sampling error alone, at 95% for all rows together.\n"
			"# To allow for run-to-run spread as well, record with --repeat 5.\n");
}

static void add_opening(const struct diff_layout *layout, struct buffer *out)
{
	const struct comparison *comparison = layout->context.comparison;

	format_printable(out, "# Event '%s'\n#\n", layout->context.table->event->name);
	if (layout->style->show_files || comparison->side_count > 2)
		add_files(comparison, out);
	for (size_t side = 1;
	     comparison->computation == COMPUTE_COST && side < comparison->side_count; side++) {
		add_total(layout, side, out);
		add_elapsed(layout, side);
		add_method(comparison, side, out);
		buffer_text(out, "#\n");
	}
}

static MUST_USE struct error *write_table(struct diff_layout *layout, struct buffer *out, int fd)
{
	const struct diff_style *style = layout->style;
	size_t start = out->size;

	layout->context.unit = choose_unit(layout);
	layout->context.has_blanks = layout->context.comparison->computation != COMPUTE_COST;
	layout->table = (struct table){ .out = out,
					.separator = style->separator,
					.escape = ESCAPE_DOTS,
					.context = &layout->context,
					.title_margin = "# ",
					.margin = "  ",
					.gap = "  ",

					.untitled = style->quiet,
					.underlined = true };
	choose_columns(layout);
	TRY_ALLOC(!layout->failed);
	if (!style->quiet)
		add_opening(layout, out);
	formula_defuse_lines(out, start, style->separator);
	layout->table.colored = style->colored; /* the figures in the opening have no colour */
	return table_write(&layout->table, NULL, TABLE_ROWS_OF(&layout->context.table->rows.list),
			   fd, "the comparison");
}

struct error *view_diff_text(const struct comparison *comparison, const struct diff_style *style,
			     const struct notes *notes, int fd)
{
	SCOPED(buffer) out = { 0 };

	if (!style->quiet)
		view_notes(notes, &out);
	formula_defuse_lines(&out, 0, style->separator);
	vec_for_each(table, &comparison->tables) {
		SCOPED(diff_layout)
		layout = { .context = { .comparison = comparison, .table = table },
			   .style = style };

		buffer_text(&out, table == comparison->tables.items ? "" : "\n");
		TRY(write_table(&layout, &out, fd));
	}
	return buffer_write(&out, fd, "the comparison");
}
