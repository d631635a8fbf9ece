/* The lines around every view: the title, the overview and notes, and the hints or a prompt. */
#include <inttypes.h>

#include "view/tui/browser_state.h"

enum { LEAST_HEIGHT_FOR_FRAME = 4, LINES_PER_OVERVIEW_LINE = 6, LINES_PER_NOTE = 10 };

/* What narrows the view comes first: a narrow terminal must not hide that. */
static void draw_title(struct browser *browser)
{
	const struct live_switches *live = browser->setup.live;
	struct buffer *out = browser_scratch(browser);
	const struct report *report = browser_report(browser);
	uint64_t samples = report->named.totals[browser_event(browser)].selected.samples;

	if (browser->zoom.by_tid)
		buffer_printf(out, "[thread %d %s] ", browser->zoom.tid, browser->zoom.comm);
	else if (browser->zoom.by_comm)
		buffer_printf(out, "[threads %s] ", browser->zoom.comm);
	if (browser->dso)
		buffer_printf(out, "[in %s] ", browser->dso);
	if (*browser->search)
		buffer_printf(out, "[/%s] ", browser->search);
	if (browser->percent_limit > 0)
		buffer_printf(out, "[from %g%%] ", browser->percent_limit);
	buffer_text(out, browser->relative ? "[relative] " : "");
	buffer_text(out, live && live->frozen ? "[frozen] " : "");
	buffer_text(out, live && live->zero ? "[zeroing] " : "");
	buffer_printf(out, "%s  %s: %" PRIu64 " sample%s", browser->setup.name,
		      report->recording->events.items[browser_event(browser)].name, samples,
		      samples == 1 ? "" : "s");
	browser_put_line(browser, (struct screen_style){ COLOR_BOLD, true });
}

static void draw_overview(struct browser *browser)
{
	struct screen *screen = &browser->screen;
	const char *line = buffer_as_text(browser->setup.overview);

	for (unsigned i = 0; *line && i < screen->height / LINES_PER_OVERVIEW_LINE; i++) {
		size_t length = strcspn(line, "\n");

		buffer_add(browser_scratch(browser), line, length);
		browser_put_line(browser, STYLE(PLAIN));
		line += length + !!line[length];
	}
}

static void draw_notes(struct browser *browser)
{
	const struct notes *notes = browser->setup.notes;
	size_t count = notes->texts.count, room = MAX(browser->screen.height / LINES_PER_NOTE, 1);

	for (size_t i = 0; i < MIN(count, room); i++) {
		const char *note = notes->texts.items[i];
		struct buffer *out = browser_scratch(browser);

		if (count > room)
			buffer_printf(out, "Note %zu of %zu: ", i + 1, count);
		else
			buffer_text(out, "Note: ");
		buffer_add(out, note, strcspn(note, "\n"));
		browser_put_line(browser, STYLE(YELLOW));
	}
}

static void add_hints(const struct browser *browser, struct buffer *out)
{
	size_t events = 0;

	if (browser->page.title) {
		buffer_text(out, browser->page.items.count ? "Enter choose  Esc back" : "Esc back");
		return;
	}
	buffer_text(out, "? help  ");
	if (browser->code.open) {
		buffer_text(out, "q back  Tab next hottest  s source  Enter follow jump  / search");
		return;
	}
	buffer_text(out, "q quit  ");
	buffer_text(out, browser->setup.notes->texts.count ? "n notes  " : "");
	vec_for_each(table, &browser_report(browser)->tables)
		events += table->rows.count > 0;
	buffer_text(out, events > 1 ? "Tab event  " : "");
	if (browser->shows_flame)
		buffer_text(out, "g table  Enter zoom  Esc zoom out  a annotate  / search");
	else
		buffer_printf(out, "%sa annotate  / search  g flame  t thread  d library",
			      browser->live_profile->has_stacks ? "Enter expand  " : "");
}

static void draw_last_line(struct browser *browser)
{
	struct screen *screen = &browser->screen;
	const struct browser_prompt *prompt = &browser->prompt;

	if (prompt->label) {
		unsigned width = screen_width_of(screen, prompt->label) +
				 screen_width_of(screen, prompt->text) + 1;

		screen->skip = width - MIN(width, screen->width);
		screen_text(screen, STYLE(BOLD), prompt->label);
		screen_text(screen, STYLE(PLAIN), prompt->text);
		screen_pad(screen, (struct screen_style){ .reverse = true }, screen->x + 1);
	} else if (browser->message.size) {
		screen_text(screen, STYLE(BOLD), buffer_as_text(&browser->message));
	} else {
		add_hints(browser, browser_scratch(browser));
		browser_put(browser, STYLE(DIM));
	}
	screen_end_line(screen, STYLE(PLAIN));
}

struct error *browser_draw(struct browser *browser)
{
	struct screen *screen = &browser->screen;
	bool framed = screen->height >= LEAST_HEIGHT_FOR_FRAME;

	screen_begin(screen);
	if (framed)
		draw_title(browser);
	if (framed && !browser->page.title && !browser->code.open) {
		if (!browser->shows_flame || browser->setup.live)
			draw_overview(browser);
		draw_notes(browser);
	}
	browser->body_height = screen->height - screen->y - framed;
	screen->has_cut = false;
	if (browser->page.title)
		TRY(page_draw(browser));
	else if (browser->code.open)
		code_draw(browser);
	else
		TRY(browser->shows_flame ? flame_view_draw(browser) : table_draw(browser));
	browser->has_more_to_the_right = screen->has_cut;
	while (screen->y + framed < screen->height)
		screen_end_line(screen, STYLE(PLAIN));
	draw_last_line(browser);
	TRY_ALLOC(!browser->text.failed);
	browser->drawn = true;
	return screen_show(screen);
}
