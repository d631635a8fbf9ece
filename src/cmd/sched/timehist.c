/* tacho sched timehist: each run of each thread, with the wait before it. */
#include "view/sched/timehist.h"
#include "cmd/common/output.h"
#include "cmd/sched/sched.h"

enum { USUAL_STACK_DEPTH = 5, HIGHEST_PRIORITY_NUMBER = 139 };

struct timehist_settings {
	struct sched_reading reading;
	struct history_query query;
	struct timehist_options view;
	bool only_summary, with_summary, stacks;
	uint64_t stack_depth;
};

static void timehist_settings_release(struct timehist_settings *settings)
{
	sched_reading_release(&settings->reading);
	filter_release(&settings->query.filter);
	ranges_release(&settings->query.priorities);
}

static MUST_USE struct error *parse_span(void *filter, const char *text)
{
	TRY(filter_set_times(filter, text));
	return refuse_if(filter_has_times(filter, TIMES_AS_SHARES), "give START,STOP in seconds");
}

static MUST_USE struct error *parse_priorities(void *ranges, const char *list)
{
	TRY(refuse_if(!*list, "the list is empty"));
	return ranges_parse(ranges, list, HIGHEST_PRIORITY_NUMBER);
}

static MUST_USE struct error *settle(struct timehist_settings *settings)
{
	struct history_query *query = &settings->query;
	bool lists = !settings->only_summary;

	TRY(refuse_if(!lists && (query->wakeups || settings->view.next),
		      "-s lists no events, so it cannot go with -w or -n. Use -S"));
	TRY(refuse_if(query->only_idle &&
			      (query->filter.pids.spans.count || query->filter.tids.spans.count),
		      "-I shows idle CPUs, so it cannot go with -p or -t"));
	settings->reading.filter = &query->filter;
	query->sums = settings->only_summary || settings->with_summary;
	if (settings->stacks && (lists || query->only_idle))
		settings->reading.stack_depth = settings->stack_depth;
	settings->reading.input.max_stack = settings->stack_depth + SCHED_OWN_FRAMES;
	return NULL;
}

static MUST_USE struct error *follow(void *context, struct sched_timeline *timeline)
{
	struct sched_history *history = context;
	struct timehist_view *view = history->context;

	sched_history_release(history);
	*history = (struct sched_history){ .query = history->query,
					   .context = view,
					   .show = history->show };
	sched_history_follow(history, timeline);
	timehist_view_release(view);
	*view = (struct timehist_view){ .options = view->options, .fd = view->fd };
	return timehist_view_begin(view, timeline, history->show);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(timehist_settings) settings = { .stacks = true, .stack_depth = USUAL_STACK_DEPTH };
	SCOPED(timehist_view) view = { .options = &settings.view, .fd = STDOUT_FILENO };
	SCOPED(sched_history) history = { .query = &settings.query, .context = &view };

	TRY(parse_arguments(invocation, &settings));
	if (settings.reading.dump)
		return input_dump(&settings.reading.input, invocation);
	TRY(settle(&settings));
	history.show = settings.only_summary ? NULL : timehist_view_step;
	TRY(sched_reading_run(&settings.reading, invocation, history.show, follow, &history));
	sched_history_finish(&history);
	if (!history.show)
		terminal_page(invocation->terminal);
	return timehist_view_end(&view, &history, &invocation->notes);
}

#define S struct timehist_settings
static const struct option options[] = {
	FLAG('s', "summary", S, only_summary, "only the sums of each thread and CPU"),
	FLAG('S', "with-summary", S, with_summary, "the events, and then those sums"),
	FLAG('w', "wakeups", S, query.wakeups, "wake-ups too"),
	FLAG('M', "migrations", S, query.migrations, "migrations too"),
	FLAG('n', "next", S, view.next, "the thread that runs next"),
	FLAG('V', "cpu-visual", S, view.cpu_visual, "a mark in a column for each CPU"),
	FLAG('P', "pre-migrations", S, view.pre_migration,
	     "the part of a delay before a migration"),
	FLAG(0, "state", S, view.state, "the state in which a thread leaves its CPU"),
	FLAG(0, "show-prio", S, view.priority, "its priority"),
	FLAG('I', "idle-hist", S, query.only_idle, "only switches to and from idleness"),
	FLAG('g', "call-graph", S, stacks, "stacks, if they were recorded (the default)"),
	NUMBER(0, "max-stack", "N", S, stack_depth, 1, INT32_MAX, "at most N frames of each (5)"),
	CALL('C', "cpu", "CPU,...", S, query.filter.cpus, parse_numbers, "only on these CPUs"),
	CALL('p', "pid", "PID,...", S, query.filter.pids, parse_numbers, "only these processes"),
	CALL('t', "tid", "TID,...", S, query.filter.tids, parse_numbers, "only these threads"),
	CALL(0, "prio", "LIST", S, query.priorities, parse_priorities,
	     "only these priorities: 0,120-129"),
	CALL(0, "time", "START,STOP", S, query.filter, parse_span,
	     "only this span, in seconds (+1,+2.5: from the start);\nruns are cut to it"),
	JSON_OPTION(S, view.json),
	GROUP(S, reading.input, symbol_options),
	TEXT(0, "symfs", "DIR", S, reading.input.symbols.symfs,
	     "look for programs and libraries under DIR"),
	GROUP(S, reading, sched_reading_options),
	END_OF_OPTIONS,
};

const struct command command_sched_timehist = {
	.name = "sched timehist",
	.usage = "[OPTION...]",
	.summary = "List each run of each thread, with the wait before it",
	.examples = "  tacho sched timehist -MVw\n"
		    "  tacho sched timehist -s\n"
		    "  tacho sched timehist -p 1234 --state --json\n",
	.options = options,
	.run = run,
};
