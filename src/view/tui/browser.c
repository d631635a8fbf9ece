#include "base/text.h"
#include "view/tui/browser_state.h"

void browser_say(struct browser *browser, const char *format, ...)
{
	AUTO_FREE char *text = TEXT_FROM_ARGUMENTS(format);

	browser->message.size = 0;
	if (text)
		buffer_add(&browser->message, text, strcspn(text, "\n"));
}

ptrdiff_t key_motion(int key, size_t page)
{
	ptrdiff_t leap = MAX((ptrdiff_t)page - 1, 1);

	switch (key) {
	case KEY_UP:
		return -1;
	case KEY_DOWN:
		return 1;
	case KEY_PAGE_UP:
		return -leap;
	case KEY_PAGE_DOWN:
	case ' ':
		return leap;
	case KEY_HOME:
		return -INT32_MAX;
	case KEY_END:
		return INT32_MAX;
	default:
		return 0;
	}
}

void scroller_move(struct scroller *scroller, ptrdiff_t motion, size_t count, size_t height)
{
	ptrdiff_t wanted = MIN((ptrdiff_t)scroller->cursor + motion, (ptrdiff_t)count - 1);

	scroller->cursor = (size_t)MAX(wanted, 0);
	scroller->top = MIN(MIN(scroller->top, scroller->cursor), count - MIN(count, height));
	if (scroller->cursor >= scroller->top + MAX(height, 1))
		scroller->top = scroller->cursor + 1 - MAX(height, 1);
}

static MUST_USE struct error *find_wholes(struct browser *browser)
{
	const struct report *report = browser_report(browser);
	const struct report_table *table = browser_table(browser);

	browser->wholes.count = 0;
	for (uint32_t event = table->first_event; event < table->first_event + table->event_count;
	     event++) {
		struct weight whole = report->named.totals[event].all;

		if (browser->relative)
			whole = browser->dso ? report_weight_in_dso(report, event, browser->dso)
					     : report->named.totals[event].selected;
		TRY_ALLOC(vec_push(&browser->wholes, whole));
	}
	return NULL;
}

struct error *browser_refilter(struct browser *browser)
{
	call_tree_release(&browser->flame.tree);
	browser->flame.layout.boxes.count = 0;
	browser->drawn = false;
	TRY(find_wholes(browser));
	TRY(rows_list(browser));
	table_measure(browser);
	return NULL;
}

struct error *browser_reload(struct browser *browser)
{
	profile_view_release(&browser->profile_view);
	TRY(profile_view_make(browser->live_profile, &browser->zoom, false,
			      &browser->profile_view));
	for (size_t i = 0; i < browser_report(browser)->tables.count && !browser->chose_table;
	     i++) {
		browser->chose_table = browser_report(browser)->tables.items[i].rows.count;
		browser->table = browser->chose_table ? i : 0;
	}
	TRY(browser_refilter(browser));
	return browser->code.open ? code_reweigh(browser) : NULL;
}

struct error *browser_open(const struct live_profile *live_profile,
			   const struct browser_setup *setup, struct browser **out)
{
	AUTO(browser) *browser = calloc(1, sizeof(*browser));

	TRY_ALLOC(browser);
	browser->live_profile = live_profile;
	browser->setup = *setup;
	browser->code.of_all = setup->code_style->of_event;
	browser->percent_limit = live_profile->query->percent_limit;
	browser->relative = live_profile->query->relative;
	TRY(screen_open(&browser->screen, setup->style->colored, true));
	TRY(browser_reload(browser));
	*out = TAKE(browser);
	return NULL;
}

void browser_free(struct browser *browser)
{
	screen_release(&browser->screen);
	code_close(browser);
	table_view_release(&browser->rows);
	flame_view_release(&browser->flame);
	buffer_release(&browser->page.text);
	vec_release(&browser->page.items);
	profile_view_release(&browser->profile_view);
	vec_release(&browser->wholes);
	buffer_release(&browser->text);
	buffer_release(&browser->message);
	notes_release(&browser->notes);
	free(browser->dso);
	free(browser);
}

bool browser_shows_menu(const struct browser *browser)
{
	return browser->page.title && browser->page.items.count;
}

void browser_keep_dsos(const struct browser *browser)
{
	dso_keep(browser->code.hits.dso);
}

static MUST_USE struct error *pass_key(struct browser *browser, int key)
{
	browser->message.size = 0;
	if (browser->prompt.label)
		return prompt_obey(browser, key);
	if (browser->page.title)
		return page_obey(browser, key);
	if (key == '?' || key == 'h' || key == KEY_F1) {
		page_open_help(browser);
		return NULL;
	}
	return browser->code.open ? code_obey(browser, key) : browser_obey(browser, key);
}

struct error *browser_serve(struct browser *browser, uint64_t deadline, bool *quit)
{
	while (!browser->quit) {
		/* Drawing also lays out what the next key acts on. */
		if (!browser->drawn)
			TRY(browser_draw(browser));

		int key = screen_next_key(&browser->screen, deadline);
		if (key == KEY_DEADLINE)
			break;
		browser->drawn = false;
		browser->quit = key == KEY_INTERRUPT;
		if (key < KEY_REDRAW)
			TRY(pass_key(browser, key));
	}
	*quit = browser->quit;
	return NULL;
}
