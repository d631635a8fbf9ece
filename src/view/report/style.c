#include "view/report/style.h"

#include <stdio.h>

#include "view/format/color.h"
#include "view/format/fixed.h"

size_t add_weight_text(struct buffer *out, enum weight_form form, struct weight weight,
		       uint64_t whole, unsigned width, bool colored)
{
	if (form == SHOW_MILLISECONDS) {
		add_fixed(out, (double)weight.period / NS_PER_MS, width, 3);
		return 0;
	}
	if (form == SHOW_AVERAGE) {
		add_fixed(out, (double)weight.period / (double)MAX(weight.samples, 1), width, 1);
		return 0;
	}
	if (form != SHOW_PERCENT) {
		buffer_decimal(out, form == SHOW_COUNT ? weight.samples : weight.period, width,
			       ' ');
		return 0;
	}

	double percent = percent_of(weight.period, whole);
	size_t unseen = color_begin(out, colored, color_of_percent(percent));
	add_fixed(out, percent, width - MIN(width, 1), 2);
	buffer_char(out, '%');
	return unseen + color_end(out, colored, color_of_percent(percent));
}

/* Rounded outwards, so that it never looks narrower than it is. */
void add_interval(struct buffer *out, struct confidence_interval interval, unsigned width)
{
	char text[2 * INTERVAL_WIDTH];

	snprintf(text, sizeof(text), "[%.2f-%.2f]", floor(interval.low * 100) / 100,
		 ceil(interval.high * 100) / 100);
	buffer_printf(out, "%*s", (int)width, text);
}

static void add_name(struct buffer *out, const struct cell *cell)
{
	buffer_printable(out, cell->text, cell->length);
	if (cell->inlined)
		buffer_text(out, " (inlined)");
}

void add_graph_label(struct buffer *out, const struct cell *cell)
{
	if (!cell->is_address) {
		add_name(out, cell);
		return;
	}
	buffer_text(out, cell->number ? "0x" : "");
	buffer_hex(out, cell->number, 0, '0');
}

void add_cell_text(struct buffer *out, const struct cell *cell)
{
	if (cell->level)
		buffer_add(out, (char[]){ '[', cell->level, ']', ' ' }, 4);
	add_name(out, cell);
}
