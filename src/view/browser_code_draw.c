/* Draws one function's source and instructions. */
#include <inttypes.h>

#include "base/text.h"
#include "view/annotate.h"
#include "view/browser_state.h"

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12 };

static uint64_t whole_period(const struct browser *browser)
{
	return browser->code.of_all
		       ? browser_report(browser)->named.totals[browser_event(browser)].all.period
		       : browser->code.annotation.total.period;
}

static void draw_heading(struct browser *browser)
{
	const struct code_view *view = &browser->code;
	const char *unit = view->value == SHOW_PERIOD  ? "Periods"
			   : view->value == SHOW_COUNT ? "Samples"
			   : view->of_all	       ? "Shares of all samples"
						       : "Shares";

	buffer_printf(browser_scratch(browser),
		      "%s in %s  (%" PRIu64 " samples of all threads)  %s", unit,
		      view->annotation.name, view->annotation.total.samples,
		      object_path(view->hits.object));
	browser_put(browser, STYLE(BOLD));
	screen_end_line(&browser->screen, STYLE(PLAIN));
}

static void put_weight(struct browser *browser, const struct annotated_line *line,
		       struct style style)
{
	enum graph_value value = browser->code.value;
	unsigned width = value == SHOW_PERCENT ? PERCENT_WIDTH : COUNT_WIDTH;
	struct buffer *out = browser_scratch(browser);

	if (!line->weight.samples)
		buffer_repeat(out, ' ', width);
	else if (value == SHOW_PERCENT)
		add_percent(out, line->weight.period, whole_period(browser), width);
	else
		buffer_decimal(out,
			       value == SHOW_COUNT ? line->weight.samples : line->weight.period,
			       width, ' ');
	if (!style.reverse && line->is_instruction)
		style.color = color_of_percent(
			percent_of(line->weight.period, browser->code.annotation.total.period));
	browser_put(browser, style);
}

static void add_source(struct buffer *out, const struct source_line *source)
{
	if (source->file)
		buffer_printf(out, "  %s:%" PRIu32, text_basename(source->file), source->number);
	else
		buffer_text(out, "  (no source line)");
	annotate_add_source_text(out, source);
}

void code_draw(struct browser *browser)
{
	struct code_view *view = &browser->code;
	const struct annotated_line *lines = view->annotation.lines.items;
	size_t height = browser->body_height - 1;

	draw_heading(browser);
	browser->screen.has_cut = false;
	scroller_move(&view->scroller, 0, view->shown.count, height);

	uint64_t target = lines[view->shown.items[view->scroller.cursor]].target;
	for (size_t i = view->scroller.top; i < MIN(view->shown.count, view->scroller.top + height);
	     i++) {
		const struct annotated_line *line = &lines[view->shown.items[i]];
		bool selected = i == view->scroller.cursor;
		struct style style = { line->is_instruction || selected ? COLOR_PLAIN : COLOR_CYAN,
				       selected };

		put_weight(browser, line, style);

		struct buffer *out = browser_scratch(browser);
		if (line->is_instruction)
			buffer_printf(out, "   %s %6" PRIx64 ":  %s",
				      target && line->address == target ? "->" : "  ",
				      line->address, line->instruction);
		else
			add_source(out, &line->source);
		browser->screen.skip = view->shift * SHIFT_COLUMNS;
		browser_put(browser, style);
		screen_end_line(&browser->screen, style);
	}
}
