/* What the keys do in the table and in the flame graph. */
#include <stdio.h>

#include "base/text.h"
#include "view/records/header.h"
#include "view/tui/browser_state.h"

#define KERNEL_DSO "[kernel.kallsyms]"

enum { MOST_THREADS_OFFERED = 200 };

static const struct cell *selected_frame(const struct browser *browser)
{
	return browser->shows_flame ? flame_view_selected(browser) : rows_selected_frame(browser);
}

static const char *selected_dso(const struct browser *browser)
{
	const struct cell *frame = selected_frame(browser);
	const struct report_row *row = browser->shows_flame ? NULL : rows_selected(browser);

	if (frame && *frame->dso)
		return frame->dso;
	if (!row || (browser->live_profile->query->hierarchy &&
		     row->level < query_dso_key(browser->live_profile->query)))
		return NULL;
	return row_dso(browser_report(browser), row);
}

/* With NULL, zooms out. */
static MUST_USE struct error *zoom_to_dso(struct browser *browser, const char *name)
{
	free(TAKE(browser->dso));
	TRY_ALLOC(!name || (browser->dso = strdup(name)));
	return browser_refilter(browser);
}

static MUST_USE struct error *toggle_dso(struct browser *browser, const char *name)
{
	const struct query *query = browser->live_profile->query;

	if (browser->dso)
		return zoom_to_dso(browser, NULL);
	if (query_dso_key(query) == query->keys.count)
		browser_say(browser, "These rows do not tell libraries apart: add dso to --sort.");
	else if (!name)
		browser_say(browser, "Choose a function first.");
	else
		return zoom_to_dso(browser, name);
	return NULL;
}

static struct thread_zoom zoom_to(const struct thread_share *thread, bool by_tid)
{
	struct thread_zoom zoom = { .by_comm = !by_tid, .by_tid = by_tid, .tid = thread->tid };

	snprintf(zoom.comm, sizeof(zoom.comm), "%s", thread->comm->text);
	return zoom;
}

static MUST_USE struct error *offer_threads(struct browser *browser,
					    const struct thread_shares *threads)
{
	const struct thread_share *heaviest = threads->list.items;
	struct menu_item *item;

	page_open(browser, "Zoom to a thread. Shares are those of its part in the chosen row.");
	TRY_ALLOC(item = page_add_item(browser, 0, "all threads called %s", heaviest->comm->text));
	item->zoom = zoom_to(heaviest, false);
	for (size_t i = 0; i < MIN(threads->list.count, MOST_THREADS_OFFERED); i++) {
		const struct thread_share *thread = &threads->list.items[i];

		TRY_ALLOC(item = page_add_item(
				  browser, 0, "%6.2f%%  %7d  %s",
				  percent_of(thread->period, browser_whole(browser).period),
				  thread->tid, thread->comm->text));
		item->zoom = zoom_to(thread, true);
	}
	return NULL;
}

static MUST_USE struct error *toggle_thread(struct browser *browser)
{
	const struct report_row *row = browser->shows_flame ? NULL : rows_selected(browser);
	SCOPED(thread_shares) threads = { 0 };

	if (browser->zoom.by_comm || browser->zoom.by_tid) {
		browser->zoom = (struct thread_zoom){ 0 };
		return browser_reload(browser);
	}

	TRY(live_profile_threads_of(browser->live_profile, &browser->profile_view, row,
				    browser_event(browser), &threads));
	if (threads.list.count != 1)
		return threads.list.count ? offer_threads(browser, &threads) : NULL;
	browser->zoom = zoom_to(threads.list.items, true);
	return browser_reload(browser);
}

static MUST_USE struct error *take_search(struct browser *browser, const char *text)
{
	snprintf(browser->search, sizeof(browser->search), "%s", text);
	/* The flame graph only marks what matches. */
	TRY(rows_list(browser));
	table_measure(browser);
	return NULL;
}

static MUST_USE struct error *take_limit(struct browser *browser, const char *text)
{
	if (text_to_percent(*text ? text : "0", &browser->percent_limit))
		return browser_refilter(browser);
	browser_say(browser, "'%s' is not a percentage from 0 to 100.", text);
	return NULL;
}

static MUST_USE struct error *zoom_out(struct browser *browser)
{
	if (*browser->search)
		return take_search(browser, "");
	if (browser->dso)
		return zoom_to_dso(browser, NULL);
	if (browser->zoom.by_comm || browser->zoom.by_tid)
		return toggle_thread(browser);
	if (!browser->shows_flame)
		browser_say(browser, "Nothing to zoom out of. q quits.");
	browser->shows_flame = false;
	return NULL;
}

/* Passes over the events without samples, such as the one that only reports mappings. */
static MUST_USE struct error *switch_table(struct browser *browser, bool forward)
{
	const struct report *report = browser_report(browser);
	size_t count = report->tables.count;

	for (size_t step = 1; step < count; step++) {
		size_t next = (browser->table + (forward ? step : count - step)) % count;
		const struct report_table *table = &report->tables.items[next];

		if (!table->rows.count && !report->named.totals[table->first_event].all.samples)
			continue;
		browser->table = next;
		browser->member = 0;
		return browser_refilter(browser);
	}
	browser_say(browser, browser_table(browser)->event_count > 1
				     ? "The keys 0 to 9 choose among the events of this group."
				     : "No other event has samples.");
	return NULL;
}

static MUST_USE struct error *open_menu(struct browser *browser)
{
	const struct cell *frame = selected_frame(browser);
	const char *dso = selected_dso(browser);
	bool zoomed = browser->zoom.by_comm || browser->zoom.by_tid;

	page_open(browser, "Menu");
	TRY_ALLOC(!frame || page_add_item(browser, 'a', "a  Annotate %s", frame->text));
	TRY_ALLOC(page_add_item(browser, 't',
				zoomed ? "t  Zoom out of the thread" : "t  Zoom to a thread"));
	if (browser->dso || dso)
		TRY_ALLOC(page_add_item(browser, 'd', "d  Zoom %s %s",
					browser->dso ? "out of" : "to", browser->dso ?: dso));
	TRY_ALLOC(
		page_add_item(browser, 'g', browser->shows_flame ? "g  Table" : "g  Flame graph") &&
		page_add_item(browser, 'n', "n  Overview and notes"));
	return NULL;
}

static MUST_USE struct error *obey_in_table(struct browser *browser, int key)
{
	struct table_view *view = &browser->rows;

	switch (key) {
	case KEY_ENTER:
		if (!browser->live_profile->has_stacks &&
		    (!rows_selected(browser) || rows_mark(browser, rows_selected(browser)) == ' '))
			return open_menu(browser);
		FALLTHROUGH;
	case '+':
		return rows_toggle(browser, FOLD_OPEN);
	case 'e':
		return rows_toggle(browser, FOLD_DEEP);
	case 'c':
		return rows_toggle(browser, FOLD_CLOSED);
	case 'E':
	case 'C':
		return rows_fold_all(browser, key == 'E');
	case KEY_LEFT:
		browser->shift -= browser->shift > 0;
		return NULL;
	case KEY_RIGHT:
		browser->shift += browser->has_more_to_the_right;
		return NULL;
	case 'H':
		view->hides_titles = !view->hides_titles;
		return NULL;
	case 'o':
		view->by_self = !view->by_self;
		view->row_id = 0;
		return browser_refilter(browser);
	default:
		if (!key_motion(key, 1))
			browser_say(browser, "That key does nothing here. ? lists the keys.");
		return rows_move(browser, key_motion(key, browser->body_height - 1));
	}
}

static bool obey_switch(struct browser *browser, int key)
{
	struct live_switches *live = browser->setup.live;
	bool *state = key == 'q' || key == 'Q' ? &browser->quit
		      : key == 'g'	       ? &browser->shows_flame
		      : key == 'V'	       ? &browser->shows_dsos
		      : key == 'z' && live     ? &live->zero
		      : key == 'f' && live     ? &live->frozen
					       : NULL;

	if (state)
		*state = !*state;
	return state;
}

struct error *browser_obey(struct browser *browser, int key)
{
	bool taken = obey_switch(browser, key);

	if (!taken && browser->shows_flame)
		TRY(flame_view_obey(browser, key, &taken));
	if (taken)
		return NULL;
	if (key >= '0' && key <= '9' &&
	    (uint32_t)(key - '0') < browser_table(browser)->event_count) {
		browser->member = (uint32_t)(key - '0');
		return browser_refilter(browser);
	}
	switch (key) {
	case 'a':
		return code_open(browser, selected_frame(browser));
	case 'd':
		return toggle_dso(browser, selected_dso(browser));
	case 'k':
		return toggle_dso(browser, KERNEL_DSO);
	case 't':
		return toggle_thread(browser);
	case KEY_ESCAPE:
		return zoom_out(browser);
	case KEY_TAB:
	case KEY_BACK_TAB:
		return switch_table(browser, key == KEY_TAB);
	case 'F':
		browser->relative = !browser->relative;
		return browser_refilter(browser);
	case '/':
		browser->prompt = (struct browser_prompt){
			.label = "Search: ", .take = take_search, .as_typed = true
		};
		return take_search(browser, "");
	case 'L':
		browser->prompt =
			(struct browser_prompt){ .label = "Leave out what is below, in percent: ",
						 .take = take_limit };
		return NULL;
	case 'm':
		return open_menu(browser);
	case 'n':
		page_open_notes(browser);
		return NULL;
	case 'i':
		return view_header(browser_report(browser)->recording,
				   browser->setup.extended_header, page_open(browser, "Header"));
	default:
		return browser->shows_flame ? NULL : obey_in_table(browser, key);
	}
}
