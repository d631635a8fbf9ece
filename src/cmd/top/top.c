/* tacho top: a live table of the hottest functions. */
#include "capture/watch.h"
#include "cmd/top/watcher.h"
#include "view/report/text.h"
#include "view/tui/screen.h"

enum { USUAL_ENTRIES = 20, LINES_AROUND_TABLE = 9 };

static MUST_USE struct error *browse(struct watcher *watcher)
{
	struct report_request *report = &watcher->request->report;
	struct browser_setup setup = { .name = "tacho top",
				       .style = &report->style,
				       .annotator = &report->annotator,
				       .overview = &watcher->status,
				       .notes = &watcher->notes,
				       .live = &watcher->switches,
				       .most_rows = watcher->request->entries };
	bool quit = false, refreshed;

	buffer_text(&watcher->status, "starting\n");
	TRY(browser_open(&watcher->live_profile, &setup, &watcher->browser));
	while (!watcher_is_overdue(watcher)) {
		/* When the processes have ended, their last profile stays. */
		TRY(browser_serve(watcher->browser,
				  watcher->ended ? watcher->end : watcher->next_gathering, &quit));
		if (quit || watcher->ended)
			break;
		TRY(watcher_work(watcher, &refreshed));
	}
	notes_release(watcher->lasting_notes);
	return NULL;
}

/* On a terminal, each table replaces the one before. */
static MUST_USE struct error *print_tables(const struct watcher *watcher,
					   const struct screen *prefilter)
{
	SCOPED(profile_view) profile_view = { 0 };
	SCOPED(buffer) out = { 0 };
	size_t entries = USUAL_ENTRIES, tables = 0;

	TRY(profile_view_make(&watcher->live_profile, &(struct thread_zoom){ 0 }, true,
			      &profile_view));
	vec_for_each(table, &profile_view.report.tables)
		tables += table->rows.count > 0;
	if (prefilter->open) {
		size_t lines =
			(prefilter->height - MIN(prefilter->height, watcher->notes.texts.count)) /
			MAX(tables, 1);

		entries = MAX(lines, LINES_AROUND_TABLE + 1) - LINES_AROUND_TABLE;
		buffer_text(&out, "\033[H\033[J");
	}
	vec_for_each(table, &profile_view.report.tables)
		table->rows.count = MIN(table->rows.count, watcher->request->entries ?: entries);
	buffer_text(&out, "# top: ");
	buffer_add(&out, watcher->status.data, watcher->status.size);
	vec_for_each(note, &watcher->notes.texts) {
		buffer_text(&out, "# Note: ");
		buffer_printable(&out, *note, strcspn(*note, "\n"));
		buffer_char(&out, '\n');
	}
	return view_report_tables(&profile_view.report, watcher->pipeline,
				  &watcher->request->report.style, &out, STDOUT_FILENO);
}

static MUST_USE struct error *wait_for_gathering(struct watcher *watcher, struct screen *prefilter,
						 struct watch *watch, bool *quit)
{
	for (int key = 0; prefilter->open && key != KEY_DEADLINE && !*quit;) {
		key = screen_next_key(prefilter, watcher->next_gathering);
		*quit = key == 'q' || key == KEY_INTERRUPT;
		watcher->switches.zero ^= key == 'z';
	}
	for (enum watch_cause cause = HAPPENED_DATA;
	     !prefilter->open && cause != HAPPENED_DEADLINE && !*quit;) {
		TRY(watch_next(watch, watcher->next_gathering, &cause));
		*quit = cause == HAPPENED_INTERRUPT;
	}
	return NULL;
}

static MUST_USE struct error *print_each_refresh(struct watcher *watcher,
						 struct invocation *invocation)
{
	SCOPED(screen) prefilter = { 0 };
	SCOPED(watch) watch = { 0 };
	bool quit = false, refreshed;

	TRY(terminal_is_interactive(invocation->terminal)
		    ? screen_open(&prefilter, false, false)
		    : watch_init(&watch, watcher->request->events.system, NULL,
				 &invocation->notes));
	while (!watcher->ended && !quit) {
		TRY(watcher_work(watcher, &refreshed));
		if (refreshed)
			TRY(print_tables(watcher, &prefilter));
		if (!watcher->ended)
			TRY(wait_for_gathering(watcher, &prefilter, &watch, &quit));
	}
	/* The tables had only the first line of each. main says the whole notes. */
	vec_for_each(note, &watcher->notes.texts)
		notes_add(&invocation->notes, "%s", *note);
	return NULL;
}

struct error *top_request_run(struct top_request *request, struct invocation *invocation)
{
	SCOPED(watcher) watcher = { 0 };
	bool browses;

	if (request->settings.sampling.frequency && request->settings.sampling.period)
		return error_new(ERROR_USAGE, "-F cannot go with -c");
	if (request->hide_kernel && request->hide_user)
		return error_new(ERROR_USAGE, "-K and -U together would leave nothing to show");
	TRY(report_request_choose_view(&request->report, invocation->terminal, &browses));
	TRY(watcher_open(&watcher, request, invocation));
	return browses ? browse(&watcher) : print_each_refresh(&watcher, invocation);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct system system = system_here(invocation->tracefs);
	SCOPED(top_request) request = top_request_default(&system);
	char **operands;

	TRY(command_parse(&command_top, invocation, &request, &operands));
	return operands ? top_request_run(&request, invocation) : NULL;
}

const struct command command_top = {
	.syntax = {
		.name = "top",
		.usage = "[OPTION...]",
		.summary = "Show the hottest functions, live",
		.examples = "  tacho top                     the whole system; ? lists the keys\n"
			    "  tacho top -g -p 1234          one process, with callers and callees\n"
			    "  tacho top -s comm,dso -z      by program and library, afresh each time\n"
			    "  tacho top --stdio -d 5 -E 10  ten lines every five seconds\n",
		.options = top_request_options,
		.not_built = top_not_built,
	},
	.run = run,
};
