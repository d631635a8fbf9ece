/* Draws one function's source and instructions. */
#include <inttypes.h>

#include "base/text.h"
#include "view/annotate/annotate.h"
#include "view/tui/browser_state.h"

enum { MOST_SPOTS = 5, LINES_PER_SPOT = 5, LINES_AROUND_SPOTS = 2, LEAST_HEIGHT_FOR_SPOTS = 14 };

/* Live, the room stays the same while places come and go, so that the code stands still. */
static size_t spot_rows(const struct browser *browser)
{
	size_t room = MIN(browser->body_height / LINES_PER_SPOT, MOST_SPOTS);

	if (browser->body_height < LEAST_HEIGHT_FOR_SPOTS)
		return 0;
	return browser->setup.live ? room : MIN(room, browser->code.annotation.spots.count);
}

size_t code_height(const struct browser *browser)
{
	size_t rows = spot_rows(browser);

	return browser->body_height - 1 - (rows ? rows + LINES_AROUND_SPOTS : 0);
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
		      dso_path(view->hits.dso));
	browser_put_line(browser, STYLE(BOLD));
}

static void put_weight(struct browser *browser, struct weight weight, bool by_heat,
		       struct screen_style style)
{
	const struct event_totals *totals =
		&browser_report(browser)->named.totals[browser_event(browser)];
	struct weight own = browser->code.annotation.total,
		      whole = browser->code.of_all ? totals->all : own;
	enum weight_form value = browser->code.value;
	unsigned width = report_figures[value == SHOW_PERCENT ? FIGURE_SELF : FIGURE_PERIOD].width;
	struct buffer *out = browser_scratch(browser);

	if (by_heat)
		style.color = color_of_percent(percent_of(weight.period, own.period));
	if (value == SHOW_PERCENT && browser->setup.code_style->by_samples) {
		weight.period = weight.samples;
		whole.period = whole.samples;
	}
	if (!weight.samples)
		buffer_repeat(out, ' ', width);
	else
		add_weight_text(out, value, weight, whole.period, width, false);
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

/* Where no source is to be shown, a place has its hottest instruction. */
static void put_spot(struct browser *browser, size_t rank)
{
	const struct code_view *view = &browser->code;
	const struct hot_spot *spot = &view->annotation.spots.items[rank];
	const struct annotated_line *line = &view->annotation.lines.items[spot->line];
	struct source_line source = line->source;

	put_weight(browser, spot->weight, true, STYLE(PLAIN));

	struct buffer *out = browser_scratch(browser);
	buffer_printf(out, "  %zu.", rank + 1);
	if (view->hides_source)
		source.text = NULL;
	if (source.file)
		add_source(out, &source);
	if (!source.text)
		buffer_printf(out, "  %" PRIx64 ":  %s", line->address, line->instruction);
	browser->screen.skip = view->shift * SHIFT_COLUMNS;
	browser_put(browser, STYLE(PLAIN));
}

static void draw_spots(struct browser *browser)
{
	struct screen *screen = &browser->screen;
	size_t rows = spot_rows(browser);

	if (!rows)
		return;
	screen_line(screen, STYLE(DIM), "Hottest places (a number goes there)");
	for (size_t rank = 0; rank < rows; rank++) {
		if (rank < browser->code.annotation.spots.count)
			put_spot(browser, rank);
		screen_end_line(screen, STYLE(PLAIN));
	}
	buffer_repeat(browser_scratch(browser), '-', screen->width);
	browser_put_line(browser, STYLE(DIM));
}

void code_draw(struct browser *browser)
{
	struct code_view *view = &browser->code;
	const struct annotated_line *lines = view->annotation.lines.items;
	size_t height = code_height(browser);

	draw_heading(browser);
	browser->screen.has_cut = false;
	draw_spots(browser);
	scroller_move(&view->scroller, 0, view->shown.count, height);

	uint64_t target = lines[view->shown.items[view->scroller.cursor]].target;
	for (size_t i = view->scroller.top; i < MIN(view->shown.count, view->scroller.top + height);
	     i++) {
		const struct annotated_line *line = &lines[view->shown.items[i]];
		bool selected = i == view->scroller.cursor;
		struct screen_style style = { line->is_instruction || selected ? COLOR_PLAIN
									       : COLOR_CYAN,
					      selected };

		put_weight(browser, line->weight, line->is_instruction && !selected, style);

		struct buffer *out = browser_scratch(browser);
		if (line->is_instruction) {
			buffer_printf(out, "   %s %6" PRIx64 ":  ",
				      target && line->address == target ? "->" : "  ",
				      line->address);
			if (browser->setup.code_style->show_encoding)
				annotate_add_encoding(out, line);
			buffer_text(out, line->instruction);
		} else {
			add_source(out, &line->source);
		}
		browser->screen.skip = view->shift * SHIFT_COLUMNS;
		browser_put_line(browser, style);
	}
}
