#include "view/report/style.h"

#include <math.h>
#include <stdio.h>

#include "view/format/color.h"

void add_percent(struct buffer *out, uint64_t part, uint64_t whole, unsigned width)
{
	enum { AFTER_UNITS = 4 };
	double percent = percent_of(part, whole), scaled = MIN(percent, 1e9) * 100 + 0.5;
	uint64_t hundredths = (uint64_t)scaled;
	double excess = scaled - (double)hundredths;

	/* printf is slow, but only it knows which way a value so near the middle goes. */
	if (excess < 1e-6 || excess > 1 - 1e-6 || percent > 100) {
		buffer_printf(out, "%*.2f%%", width ? (int)width - 1 : 0, percent);
		return;
	}
	buffer_decimal(out, hundredths / 100, width - MIN(width, AFTER_UNITS), ' ');
	buffer_char(out, '.');
	buffer_decimal(out, hundredths % 100, 2, '0');
	buffer_char(out, '%');
}

size_t add_share(struct buffer *out, const struct report_style *style, uint64_t part,
		 uint64_t whole, unsigned width)
{
	enum color color = style->colored ? color_of_percent(percent_of(part, whole)) : COLOR_PLAIN;
	size_t unseen = color_begin(out, style->colored, color);

	add_percent(out, part, whole, width);
	return unseen + color_end(out, style->colored, color);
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
