/*
 * Writes annotations as text. Headings and instruction lines are laid out as perf's, which scripts
 * read.
 */
#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "view/annotate/annotate.h"

#include "view/format/fixed.h"
#include "view/format/table.h"
#include "view/format/wrap.h"

enum { LONGEST_SOURCE = 400, ENCODING_WIDTH = 24, WIDEST_COLUMN = 40 };

static unsigned value_width(const struct annotate_style *style)
{
	return style->show_period ? 12 : 8;
}

static void add_value(struct annotate_page *page, struct weight weight, struct weight whole)
{
	const struct annotate_style *style = page->style;
	unsigned width = value_width(style);
	double percent = annotate_percent(style, weight, whole);

	color_begin(&page->out, style->colored, color_of_percent(percent));
	if (style->show_period || style->show_samples)
		buffer_decimal(&page->out, style->show_period ? weight.period : weight.samples,
			       width, ' ');
	else
		add_fixed(&page->out, weight.samples ? percent : 0, width, 2);
	color_end(&page->out, style->colored, color_of_percent(percent));
}

static void add_location(const struct annotate_page *page, const struct source_line *source,
			 struct buffer *out)
{
	format_printable(
		out, "%s:", page->style->full_paths ? source->file : text_basename(source->file));
	buffer_decimal(out, source->number, 0, ' ');
}

void annotate_add_source_text(struct buffer *out, const struct source_line *source)
{
	const char *text = source->text ? source->text + strspn(source->text, " ") : "";

	if (*text) {
		size_t length = strnlen(text, LONGEST_SOURCE);

		buffer_text(out, "  ");
		buffer_printable(out, text, length);
		buffer_text(out, text[length] ? "..." : "");
	}
	if (source->inlined)
		format_printable(out, "  [inlined %s]", source->inlined);
	if (source->stale)
		buffer_text(out, "  [source changed]");
}

static void spell_function(const struct table_cell *cell, struct buffer *out)
{
	const struct annotate_page *page = cell->context;
	const struct hot_line *line = cell->row;
	struct symbol symbol = line->function->code.symbol;

	buffer_printable_text(out, annotator_readable(page->annotator, symbol.name));
	if (!line->source.file)
		buffer_printf(out, "+0x%" PRIx64, line->offset - symbol.start);
}

static void spell_line_or_dso(const struct table_cell *cell, struct buffer *out)
{
	const struct hot_line *line = cell->row;

	if (line->source.file)
		add_location(cell->context, &line->source, out);
	else
		buffer_printable_text(out, dso_short_name(line->function->code.dso));
}

static void add_summary(struct annotate_page *page)
{
	struct table_column columns[] = {
		{ NULL, "", .left = true, .fits = true, .spell = spell_function },
		{ NULL, "", .left = true, .fits = true, .spell = spell_line_or_dso }
	};
	const struct hot_event *event = page->event;
	struct buffer *out = &page->out;
	struct table table = { .out = out, .gap = "  " };

	if (!event->hottest.count)
		return;
	table_set_columns(&table, columns, page);
	table_fit(&table, TABLE_ROWS_OF(&event->hottest));
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		columns[i].width = MIN(columns[i].width, WIDEST_COLUMN);
	format_printable(out, "# Hottest places of %s", page->event_name);
	buffer_printf(out, ", as shares of all its %" PRIu64 " samples\n#\n", event->total.samples);
	vec_for_each(line, &event->hottest) {
		buffer_printf(out, "# %6.2f%%  ",
			      annotate_percent(page->style, line->weight, event->total));

		size_t end = table_add_cells(&table, line);
		if (!line->source.text && !line->source.inlined)
			out->size = end;
		annotate_add_source_text(out, &line->source);
		buffer_char(out, '\n');
	}
	buffer_char(out, '\n');
}

static void add_sorted_lines(struct annotate_page *page, const struct hot_function *function,
			     const struct annotation *annotation, struct weight whole)
{
	struct buffer *out = &page->out;

	format_printable(
		out,
		"Sorted summary for file %s\n----------------------------------------------\n\n",
		dso_path(function->code.dso));
	vec_for_each(spot, &annotation->spots) {
		const struct annotated_line *line = &annotation->lines.items[spot->line];

		buffer_printf(out, "%8.2f ", annotate_percent(page->style, spot->weight, whole));
		if (line->source.file) {
			add_location(page, &line->source, out);
		} else {
			buffer_printable_text(out, dso_short_name(function->code.dso));
			buffer_printf(out, "[%" PRIx64 "]", line->address);
		}
		buffer_char(out, '\n');
	}
}

static void add_heading(struct annotate_page *page, const struct hot_function *function,
			const struct annotation *annotation)
{
	const struct annotate_style *style = page->style;
	const struct dso *dso = function->code.dso;
	int width = (int)(value_width(style) * page->columns.count);
	struct buffer *out = &page->out;
	size_t start = out->size;

	buffer_printf(out, "%*s |\tSource code & Disassembly of ", width,
		      style->show_period    ? "Period"
		      : style->show_samples ? "Samples"
					    : "Percent");
	format_printable(out, "%s for", style->full_paths ? dso_path(dso) : dso_short_name(dso));
	vec_for_each(column, &page->columns)
		format_printable(out, column == page->columns.items ? " %s" : ", %s",
				 column->event_name);
	buffer_printf(out, " (%" PRIu64 " samples, percent: %s %s)\n", annotation->total.samples,
		      style->of_event ? "global" : "local", style->by_samples ? "hits" : "period");
	buffer_repeat(out, '-', out->size - start + strlen("\t...."));
	buffer_printf(out, "\n%*s : %016" PRIx64 " <", width, "", annotation->lines.items->address);
	buffer_printable_text(out, annotation->name);
	buffer_printf(out, ">:  %.2f%% of all\n",
		      annotate_percent(style, annotation->total, page->event->total));
}

void annotate_add_encoding(struct buffer *out, const struct annotated_line *line)
{
	size_t start = out->size;

	for (size_t i = 0; i < line->encoding.size; i++) {
		buffer_hex(out, line->encoding.data[i], 2, '0');
		buffer_char(out, ' ');
	}
	pad_from(out, start, ENCODING_WIDTH);
}

/* What another event's function, whose hits are in order, has on a line of the annotation. */
static struct weight weight_on(const struct sampled_function *code,
			       const struct annotation *annotation,
			       const struct annotated_line *line)
{
	const struct annotated_line *next = line + 1, *end = &vec_last(&annotation->lines) + 1;
	uint64_t to_offset = code->symbol.start - annotation->lines.items->address;
	struct weight sum = { 0 };

	while (!line->is_instruction && next < end && next->is_instruction)
		next++;
	for (size_t i = count_up_to(code->hits, code->hit_count, sizeof(*code->hits),
				    next < end ? next->address + to_offset - 1 : UINT64_MAX);
	     i-- && code->hits[i].offset >= line->address + to_offset;)
		weight_add(&sum, code->hits[i].weight);
	return sum;
}

static void add_column(struct annotate_page *page, const struct annotate_column *column,
		       const struct annotation *annotation, const struct annotated_line *line)
{
	struct weight weight = { 0 }, whole = { 0 };

	if (column->event == page->event) {
		weight = line->weight;
		whole = annotation->total;
	} else if (column->function) {
		weight = weight_on(&column->function->code, annotation, line);
		whole = column->function->weight;
	}
	if (weight.samples || (line->is_instruction && !page->style->blank_zeros))
		add_value(page, weight, page->style->of_event ? column->event->total : whole);
	else
		buffer_repeat(&page->out, ' ', value_width(page->style));
}

static void add_instruction(struct annotate_page *page, const struct annotated_line *line)
{
	struct buffer *out = &page->out;

	buffer_text(out, " :   ");
	buffer_hex(out, line->address, 0, ' ');
	buffer_text(out, ":   ");
	if (page->style->show_encoding)
		annotate_add_encoding(out, line);
	buffer_printable_text(out, line->instruction);
	if (page->style->print_line && line->weight.samples && line->source.file) {
		buffer_text(out, " // ");
		add_location(page, &line->source, out);
	}
}

static void add_function(struct annotate_page *page, const struct hot_function *function,
			 const struct annotation *annotation)
{
	struct weight whole = page->style->of_event ? page->event->total : annotation->total;
	struct buffer *out = &page->out;

	if (annotation->refusal)
		return;
	if (page->style->print_line)
		add_sorted_lines(page, function, annotation, whole);
	add_heading(page, function, annotation);
	vec_for_each(line, &annotation->lines) {
		vec_for_each(column, &page->columns)
			add_column(page, column, annotation, line);
		if (line->is_instruction) {
			add_instruction(page, line);
		} else if (line->source.file) {
			buffer_text(out, " | ");
			color_begin(out, page->style->colored, COLOR_CYAN);
			add_location(page, &line->source, out);
			annotate_add_source_text(out, &line->source);
			color_end(out, page->style->colored, COLOR_CYAN);
		} else {
			buffer_text(out, " | (no line)");
		}
		buffer_char(out, '\n');
	}
	buffer_char(out, '\n');
}

const struct annotate_view annotate_as_text = { .begin_event = add_summary,
						.function = add_function };
