#include "view/report/text.h"
#include "view/diff/columns.h"

enum { MOST_COMMANDS = 5 };

/* Each '@' in `text` stands for the next of `fields`; that of a cost is first the baseline's. */
static void add_sentence(const struct diff_layout *layout, const struct compared_row *row,
			 size_t side, const char *text, const enum diff_field *fields,
			 struct buffer *out)
{
	for (size_t of = 0; *text; text++) {
		if (*text != '@') {
			buffer_char(out, *text);
			continue;
		}
		add_diff_field(layout, row, *fields++, of, out);
		of = side;
	}
}

static void add_total(const struct diff_layout *layout, size_t side, struct buffer *out)
{
	static const enum diff_field fields[] = { FIELD_COST,	  FIELD_COST, FIELD_CHANGE,
						  FIELD_RELATIVE, FIELD_LOW,  FIELD_HIGH };
	const struct compared_rows *commands = &layout->table->commands;
	enum verdict verdict = layout->table->total.changes[side].verdict;

	buffer_printf(out,
		      layout->comparison->side_count > 2 ? "# Total/%zu: " : "# Total: ", side);
	add_sentence(layout, &layout->table->total, side,
		     "@ -> @, @ (@), interval @ to @: ", fields, out);
	color_begin(out, layout->style->colored, color_of_verdict(verdict));
	buffer_text(out, verdict_text(verdict));
	color_end(out, layout->style->colored, color_of_verdict(verdict));
	buffer_char(out, '\n');
	for (size_t i = 0; i < MIN(commands->list.count, MOST_COMMANDS); i++) {
		buffer_text(out, "#   in ");
		add_diff_field(layout, &commands->list.items[i], FIELD_KEY, 0, out);
		add_sentence(layout, &commands->list.items[i], side, ": @ -> @, @ (@)\n", fields,
			     out);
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
	const struct comparison *comparison = layout->comparison;

	buffer_text(out, "# Event '");
	buffer_printable_text(out, layout->table->event->name);
	buffer_text(out, "'\n#\n");
	if (layout->style->show_files || comparison->side_count > 2)
		add_files(comparison, out);
	for (size_t side = 1;
	     comparison->computation == COMPUTE_COST && side < comparison->side_count; side++) {
		add_total(layout, side, out);
		add_method(comparison, side, out);
		buffer_text(out, "#\n");
	}
}

/* A title if there is no row. */
static void add_content(const struct diff_layout *layout, const struct compared_row *row,
			const struct diff_column *column, struct buffer *out)
{
	if (row)
		add_diff_field(layout, row, column->field, column->of, out);
	else
		buffer_printable_text(out, column->title);
	if (!row && column->field != FIELD_KEY && layout->comparison->side_count > 2)
		buffer_printf(out, "/%zu", column->of);
}

static void measure(struct diff_layout *layout, const struct compared_row *row,
		    struct buffer *scratch)
{
	vec_for_each(column, &layout->columns) {
		scratch->size = 0;
		add_content(layout, row, column, scratch);
		column->width = MAX(column->width, scratch->size);
	}
}

static void add_separated(const struct diff_layout *layout, const struct compared_row *row,
			  struct buffer *out)
{
	const char *separator = layout->style->separator;

	vec_for_each(column, &layout->columns) {
		buffer_text(out, column != layout->columns.items ? separator : row ? "" : "# ");

		size_t start = out->size;
		add_content(layout, row, column, out);
		for (size_t i = start; column->field == FIELD_KEY && i < out->size; i++)
			if (out->data[i] == separator[0])
				out->data[i] = '.';
	}
}

static void add_aligned(const struct diff_layout *layout, const struct compared_row *row,
			struct buffer *scratch, struct buffer *out)
{
	vec_for_each(column, &layout->columns) {
		bool judged =
			row && column->field >= FIELD_CHANGE && column->field <= FIELD_VERDICT;
		enum color color =
			judged ? color_of_verdict(row->changes[column->of].verdict) : COLOR_PLAIN;

		scratch->size = 0;
		add_content(layout, row, column, scratch);

		size_t padding = column->width - MIN(column->width, scratch->size);
		buffer_text(out, column == layout->columns.items && !row ? "# " : "  ");
		buffer_repeat(out, ' ', column->field < FIELD_VERDICT ? padding : 0);
		color_begin(out, layout->style->colored, color);
		buffer_add(out, scratch->data, scratch->size);
		color_end(out, layout->style->colored, color);
		if (column->field >= FIELD_VERDICT && column != &vec_last(&layout->columns))
			buffer_repeat(out, ' ', padding);
	}
	out->failed |= scratch->failed;
}

static void add_line(const struct diff_layout *layout, const struct compared_row *row,
		     struct buffer *scratch, struct buffer *out)
{
	if (layout->style->separator)
		add_separated(layout, row, out);
	else
		add_aligned(layout, row, scratch, out);
	buffer_char(out, '\n');
}

static void add_underline(const struct diff_layout *layout, struct buffer *out)
{
	vec_for_each(column, &layout->columns) {
		buffer_text(out, column == layout->columns.items ? "# " : "  ");
		buffer_repeat(out, '.', column->width);
	}
	buffer_text(out, "\n#\n");
}

static MUST_USE struct error *write_table(struct diff_layout *layout, struct buffer *out, int fd)
{
	SCOPED(buffer) scratch = { 0 };

	TRY_ALLOC(diff_layout_choose(layout));
	measure(layout, NULL, &scratch);
	vec_for_each(row, &layout->table->rows.list)
		measure(layout, row, &scratch);
	if (!layout->style->quiet) {
		add_opening(layout, out);
		add_line(layout, NULL, &scratch, out);
		if (!layout->style->separator)
			add_underline(layout, out);
	}
	vec_for_each(row, &layout->table->rows.list) {
		add_line(layout, row, &scratch, out);
		TRY(buffer_write_if_full(out, fd, "the comparison"));
	}
	return NULL;
}

struct error *view_diff_text(const struct comparison *comparison, const struct diff_style *style,
			     const struct notes *notes, int fd)
{
	SCOPED(buffer) out = { 0 };

	if (!style->quiet)
		view_notes(notes, &out);
	vec_for_each(table, &comparison->tables) {
		SCOPED(diff_layout)
		layout = { .comparison = comparison, .table = table, .style = style };

		buffer_text(&out, table == comparison->tables.items ? "" : "\n");
		TRY(write_table(&layout, &out, fd));
	}
	return buffer_write(&out, fd, "the comparison");
}
