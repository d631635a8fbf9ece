/* tacho top: a live table of the hottest functions. */

#include "cmd/common/sampling.h"
#include "cmd/report/browser.h"
#include "cmd/top/watcher.h"
#include "view/report/text.h"

enum { USUAL_ENTRIES = 20, LINES_AROUND_TABLE = 9 };

static MUST_USE struct error *serve_browser(void *context, uint64_t deadline, bool *quit)
{
	struct watcher *watcher = context;
	struct live_driver *live = &watcher->live;

	TRY(browser_serve(watcher->browser, deadline, quit));
	if (browser_shows_menu(watcher->browser))
		live->interval_end = MAX(live->interval_end, monotonic_now() + WATCHER_BATCH_NS);
	return NULL;
}

static MUST_USE struct error *reload_browser(void *context)
{
	struct watcher *watcher = context;

	TRY(watcher_refresh(watcher));
	TRY(browser_reload(watcher->browser));
	if (!watcher->request->function)
		return NULL;

	AUTO(error) *error = browser_annotate(watcher->browser, watcher->request->function);
	if (error && error->kind == ERROR_NOT_FOUND)
		return NULL;
	watcher->request->function = NULL;
	return TAKE(error);
}

static MUST_USE struct error *browse(struct watcher *watcher)
{
	struct profile_request *profile = &watcher->request->profile;
	struct browser_setup setup = { .name = "tacho top",
				       .style = &profile->style,
				       .code_style = &profile->code_style,
				       .annotator = &profile->annotator,
				       .overview = &watcher->status,
				       .notes = &watcher->notes,
				       .live = &watcher->switches,
				       .most_rows = watcher->request->entries };
	struct live_driver *live = &watcher->live;
	bool quit;

	buffer_text(&watcher->status, "starting\n");
	TRY(browser_open(&watcher->live_profile, &setup, &watcher->browser));
	TRY(live_driver_run(live));
	/* When the processes have ended, their last profile stays. */
	if (live->state != LIVE_QUIT && live->batch_time < live->end)
		TRY(browser_serve(watcher->browser, live->end, &quit));
	browser_free(TAKE(watcher->browser));
	notes_release(watcher->lasting_notes);
	if (watcher->request->function)
		notes_add(watcher->lasting_notes, "no row showed a function called %s",
			  watcher->request->function);
	return NULL;
}

/* On a terminal, each table replaces the one before. */
static MUST_USE struct error *print_tables(void *context)
{
	struct watcher *watcher = context;
	const struct screen *screen = &watcher->screen;
	SCOPED(profile_view) view = { 0 };
	SCOPED(buffer) out = { 0 };
	size_t entries = USUAL_ENTRIES, tables = 0;

	TRY(watcher_refresh(watcher));
	TRY(profile_view_make(&watcher->live_profile, &(struct thread_zoom){ 0 }, true, &view));
	vec_for_each(table, &view.report.tables)
		tables += table->rows.count > 0;
	if (screen->open) {
		size_t lines = (screen->height - MIN(screen->height, watcher->notes.texts.count)) /
			       MAX(tables, 1);

		entries = MAX(lines, LINES_AROUND_TABLE + 1) - LINES_AROUND_TABLE;
		buffer_text(&out, "\033[H\033[J");
	}
	vec_for_each(table, &view.report.tables)
		table->rows.count = MIN(table->rows.count, watcher->request->entries ?: entries);
	buffer_text(&out, "# top: ");
	buffer_add(&out, watcher->status.data, watcher->status.size);
	vec_for_each(note, &watcher->notes.texts) {
		buffer_text(&out, "# Note: ");
		buffer_printable(&out, *note, strcspn(*note, "\n"));
		buffer_char(&out, '\n');
	}
	return view_report_tables(&view.report, watcher->pipeline, &watcher->request->profile.style,
				  &out, STDOUT_FILENO);
}

static MUST_USE struct error *read_keys(void *context, uint64_t deadline, bool *quit)
{
	struct watcher *watcher = context;

	for (int key = 0; key != KEY_DEADLINE && !*quit;) {
		key = screen_next_key(&watcher->screen, deadline);
		*quit = key == 'q' || key == KEY_INTERRUPT;
		watcher->switches.zero ^= key == 'z';
	}
	return NULL;
}

static MUST_USE struct error *print_each_refresh(struct watcher *watcher, bool reads_keys)
{
	if (reads_keys)
		TRY(screen_open(&watcher->screen, false, false));
	TRY(live_driver_run(&watcher->live));
	screen_release(&watcher->screen);
	/* The tables had only the first line of each note. These are shown whole at the end. */
	notes_add_all(watcher->lasting_notes, &watcher->notes);
	return NULL;
}

struct error *top_request_run(struct top_request *request, struct invocation *invocation)
{
	SCOPED(watcher) watcher = { 0 };
	bool browses;

	if (request->settings.sampling.frequency && request->settings.sampling.period)
		return error_new(ERROR_USAGE, "-F cannot go with -c");
	if (request->profile.query.excludes.kernel && request->profile.query.excludes.user)
		return error_new(ERROR_USAGE, "-K and -U together would leave nothing to show");
	TRY(profile_choose_view(&request->profile, NULL, invocation->terminal, &browses));
	TRY(refuse_if(request->function && !browses,
		      "--sym-annotate needs the browser\n"
		      "For text, use 'tacho record' and then 'tacho annotate NAME'."));

	struct live_client view = { .on_interval = browses ? reload_browser : print_tables,
				    .takes_terminal = browses || terminal_is_interactive(
									 invocation->terminal) };
	if (view.takes_terminal)
		view.wait = browses ? serve_browser : read_keys;
	TRY(fall_back_to_clock(&request->settings.sampling, &request->events, &invocation->notes));
	TRY(watcher_open(&watcher, request, view, invocation));
	TRY(browses ? browse(&watcher) : print_each_refresh(&watcher, view.takes_terminal));
	invocation->status = live_driver_wait(&watcher.live);
	return NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(top_request) request = top_request_default(invocation->system);

	TRY(parse_arguments(invocation, &request));
	request.settings.command = invocation_workload(invocation);
	return top_request_run(&request, invocation);
}

const struct command command_top = {
	.name = "top",
	.usage = "[OPTION...] [-- COMMAND [ARGUMENT...]]",
	.summary = "Show the hottest functions, live",
	.examples = "  tacho top                     the whole system; ? lists the keys\n"
		    "  tacho top -g -p 1234          one process, with callers and callees\n"
		    "  tacho top -- make -j8         a command and its children, until it ends\n"
		    "  tacho top -s comm,dso -z      by program and library, afresh each time\n"
		    "  tacho top --stdio -d 5 -E 10  ten lines every five seconds\n",
	.options = top_request_options,
	.not_built = top_not_built,
	.takes_command = true,
	.run = run,
};
