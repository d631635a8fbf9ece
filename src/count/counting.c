#include "count/counting.h"

#include "base/text.h"
#include "capture/probe_heirs.h"
#include "count/readout.h"
#include "count/reasons.h"
#include "resolve/probe/events.h"

/* How long a workload that was told to stop may take, before the counts are shown without it. */
#define PATIENCE (200 * NS_PER_MS)

/* Each exit of a child wakes whoever waits on the lifeline, which would disturb a long run. */
#define LIFELINE_WATCH (20 * NS_PER_MS)

/* The PMU that an event needs a counter of, or NULL. */
static const char *hardware_pmu(const struct event_list *list, const struct event *event)
{
	if (!event_needs_counter(event))
		return NULL;
	if (!event->pmu || (!event->hybrid && pmus_find(list->pmus, event->pmu)->core))
		return "cpu";
	return event->pmu;
}

/* A group across PMUs is tried, and split if the kernel refuses it. */
static void weaken_mixed_groups(struct event_list *list)
{
	const char *first = NULL;

	for (size_t i = 0; i < list->events.count; i++) {
		struct event *event = &list->events.items[i];
		struct event *leader = &list->events.items[event->leader];
		const char *pmu = hardware_pmu(list, event);

		if (event == leader || !first)
			first = pmu;
		if ((pmu && !text_equal(pmu, first)) || event->cpu_wide != leader->cpu_wide)
			leader->modifiers |= MODIFIER_WEAK;
	}
}

static bool starts_on_exec(const struct counting *counting)
{
	return counting->target->kind == TARGET_COMMAND && !counting->plan.delay;
}

static MUST_USE struct error *open_events(struct counting *counting)
{
	struct event_list *list = counting->list;
	AUTO_FREE const char **asked = calloc(list->events.count + 1, sizeof(*asked));
	bool first = !counting->prepared;

	TRY_ALLOC(asked);
	for (size_t i = 0; i < list->events.count; i++) {
		asked[i] = list->events.items[i].written;
		list->events.items[i].attr.read_format = READ_TIME_ENABLED | READ_TIME_RUNNING;
	}
	TRY(probe_events_resolve(list, counting->target, counting->notes));
	weaken_mixed_groups(list);
	opened_events_release(&counting->opened_events);
	TRY(opened_events_open(&counting->opened_events, list, counting->target,
			       (struct open_setup){ .enable_on_exec = starts_on_exec(counting) }));
	TRY(probe_heirs_start(&counting->opened_events, false));
	TRY(readout_prepare(counting, asked));
	return first ? reasons_for_opening(counting) : NULL;
}

static uint64_t duration_at(const struct counting *counting, uint64_t now)
{
	return counting->duration + (counting->enabled ? now - counting->enabled_at : 0);
}

static void mark_enabled(struct counting *counting, bool enable, uint64_t now)
{
	counting->duration = duration_at(counting, now);
	counting->enabled = enable;
	counting->enabled_at = now;
}

static void switch_events(struct counting *counting, const char *name, bool enable)
{
	if (!opened_events_enable(&counting->opened_events, name, enable) && name)
		notes_add(counting->notes, "--control: there is no event '%s'", name);
	else if (enable || !name)
		mark_enabled(counting, enable, monotonic_now());
}

static MUST_USE struct error *start(struct counting *counting)
{
	counting->duration = counting->round_duration = 0;
	counting->enabled = false;
	for (size_t i = 0; !counting->plan.delay && i < counting->opened_events.count; i++) {
		const struct event *event = &counting->list->events.items[i];

		if (event->leader == i && (event->cpu_wide || !starts_on_exec(counting)))
			opened_event_enable(&counting->opened_events, i, true);
	}
	counting->started = counting->round_started = monotonic_now();
	mark_enabled(counting, !counting->plan.delay, counting->started);
	return workload_start(&counting->workload);
}

static MUST_USE struct error *report_interval(struct counting *counting, uint64_t now)
{
	uint64_t duration = duration_at(counting, now);

	readout_take(counting, READOUT_INTERVAL, now - counting->round_started,
		     duration - counting->round_duration);
	counting->round_started = now;
	counting->round_duration = duration;
	reasons_for_counts(counting);
	return counting->on_interval(counting->context, now - counting->started);
}

/* When things are next due. */
struct schedule {
	uint64_t enabling, interval, end;
	uint64_t intervals_done;
	bool over, last_interval_shown;
};

static struct schedule schedule_from(const struct counting_plan *plan, uint64_t start)
{
	return (struct schedule){
		.enabling = NEVER,
		.interval = plan->interval ? start + plan->interval : NEVER,
		.end = plan->timeout ? start + plan->timeout : NEVER,
	};
}

static MUST_USE struct error *meet_deadline(struct counting *counting, struct schedule *due)
{
	const struct counting_plan *plan = &counting->plan;
	uint64_t now = monotonic_now();

	if (now >= due->enabling) {
		switch_events(counting, NULL, true);
		counting->started = counting->round_started = counting->enabled_at;
		*due = schedule_from(plan, counting->started);
	} else if (now >= due->end) {
		due->over = true;
	} else if (now >= due->interval) {
		TRY(report_interval(counting, now));
		/* A late interval does not shift the others. */
		due->interval = now + plan->interval - (now - counting->started) % plan->interval;
		due->over = due->last_interval_shown =
			++due->intervals_done == plan->interval_count;
	}
	return NULL;
}

static MUST_USE struct error *follow(struct counting *counting, struct schedule *due)
{
	struct watch *watch = &counting->watch;
	struct lifeline *lifeline = &counting->lifeline;
	uint64_t watched_until = lifeline->inherited ? counting->started + LIFELINE_WATCH : NEVER;
	enum watch_cause cause;

	watch->data = &lifeline->poll;
	while (!due->over) {
		if (monotonic_now() >= watched_until)
			watched_until = NEVER;
		watch->data_count =
			lifeline->page && (!lifeline->inherited || watched_until != NEVER);
		TRY(watch_next(watch,
			       MIN(MIN(due->enabling, watched_until), MIN(due->interval, due->end)),
			       &cause));
		if (cause == WATCH_DEADLINE)
			TRY(meet_deadline(counting, due));
		else if (cause == WATCH_DATA)
			lifeline_note_hangup(lifeline);
		else if (cause == WATCH_ENABLE || cause == WATCH_DISABLE)
			switch_events(counting, counting->watch.event_name, cause == WATCH_ENABLE);
		else if (cause == WATCH_INTERRUPT)
			counting->interrupt = counting->watch.signal_number;
		due->over |= cause == WATCH_INTERRUPT || cause == WATCH_END || cause == WATCH_STOP;
	}
	watch->data_count = 0;
	return NULL;
}

/* Asks the workload to stop, and waits a little: its resource usage is known only once it ends. */
static MUST_USE struct error *dismiss_workload(struct counting *counting)
{
	uint64_t deadline = monotonic_now() + PATIENCE;
	enum watch_cause cause;

	if (!counting->plan.command)
		return NULL;
	workload_relay(&counting->workload, counting->interrupt ?: SIGTERM,
		       counting->watch.from_kernel);
	while (!workload_poll(&counting->workload) && monotonic_now() < deadline)
		TRY(watch_next(&counting->watch, deadline, &cause));
	return NULL;
}

static bool never_ran(const struct counting *counting)
{
	bool any = false;

	vec_for_each(source, &counting->sources) {
		if (source->descriptor && (source->last.running || source->total.enabled))
			return false;
		any |= source->descriptor != NULL;
	}
	return any;
}

static MUST_USE struct error *finish(struct counting *counting, const struct schedule *due)
{
	uint64_t now = monotonic_now();

	opened_events_enable(&counting->opened_events, NULL, false);
	mark_enabled(counting, false, now);
	if (counting->plan.interval && !due->last_interval_shown)
		TRY(report_interval(counting, now));
	TRY(dismiss_workload(counting));
	lifeline_explain(&counting->lifeline, &counting->workload, counting->notes);
	/* These counts are of what was asked for, so a script's input need not be broken. */
	if (lifeline_has_survivors(&counting->lifeline, &counting->workload))
		notes_add(
			counting->reasons,
			"counting ended with the command, but processes that it started still run\n" SURVIVOR_CURE);
	left_out_explain(&counting->left_out, counting->list->system, counting->target,
			 counting->reasons);
	if (counting->interrupt && !counting->plan.interval && counting->counts.elapsed.count) {
		notes_add(counting->reasons, "the interrupted run is left out of the means");
		return NULL;
	}
	counting->elapsed = now - counting->started;
	readout_take(counting, counting->plan.interval ? READOUT_TOTALS : READOUT_RUN,
		     counting->elapsed, counting->duration);
	reasons_for_counts(counting);
	if (!counting->duration && counting->plan.delay)
		notes_add(counting->reasons, "the run was over before counting was due to start");
	else if (never_ran(counting))
		notes_add(
			counting->reasons,
			"the counts are <not counted>, as nothing that was measured ran in that time");
	return NULL;
}

static MUST_USE struct error *begin_watching(struct counting *counting)
{
	if (counting->watch.active)
		return NULL;
	counting->watch.workload = &counting->workload;
	counting->watch.target = counting->target;
	return watch_init(&counting->watch, counting->list->system, counting->plan.control,
			  counting->notes);
}

/* Waits for a hook's shell, or an interrupt. Commands through --control stay queued for the run. */
static void await_hook(struct counting *counting, struct workload *shell)
{
	sigset_t awaited;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGINT);
	sigaddset(&awaited, SIGTERM);
	/* Ctrl-C may have ended the shell before we saw it, so look once more after its end. */
	for (bool ended = false; !ended;) {
		ended = workload_poll(shell);
		if (ended)
			sigdelset(&awaited, SIGCHLD);

		siginfo_t info;
		int received =
			sigtimedwait(&awaited, &info, ended ? &(struct timespec){ 0 } : NULL);
		if (received == SIGINT || received == SIGTERM) {
			counting->interrupt = received;
			workload_relay(shell, received, info.si_code == SI_KERNEL);
			workload_stop(shell, received);
		}
	}
}

static MUST_USE struct error *prepare_command(struct counting *counting, char **command,
					      struct workload *workload, struct target *target)
{
	const struct workload_setup setup = { .command = command,
					      .signal_mask = &counting->watch.former_mask,
					      .output_to_stderr = counting->plan.output_to_stderr };

	TRY(begin_watching(counting));
	workload_release(workload);
	return workload_prepare(workload, &setup, target);
}

struct error *counting_run_hook(struct counting *counting, const char *option, const char *hook)
{
	char *words[] = { "/bin/sh", "-c", (char *)hook, NULL };
	SCOPED(workload) shell = { 0 };

	if (!hook)
		return NULL;
	TRY(prepare_command(counting, words, &shell, &(struct target){ .kind = TARGET_CPUS }));
	TRY(workload_start(&shell));
	await_hook(counting, &shell);

	int status = workload_exit_status(&shell);
	if (!status || counting->interrupt)
		return NULL;
	return error_new(ERROR_SYSTEM, "the command of %s failed with status %d", option, status);
}

struct error *counting_run(struct counting *counting)
{
	const struct counting_plan *plan = &counting->plan;

	TRY(prepare_command(counting, plan->command, &counting->workload, counting->target));
	lifeline_release(&counting->lifeline);
	left_out_release(&counting->left_out);
	/* With -r, one note on the children is enough. */
	if (!counting->prepared)
		TRY(left_out_find(&counting->left_out, counting->list->system, counting->target));
	TRY(open_events(counting));
	if (counting->sources.count)
		lifeline_attach(&counting->lifeline, counting->target, &counting->workload);
	if (counting->on_open)
		TRY(counting->on_open(counting->context));
	TRY(start(counting));

	struct schedule due = schedule_from(plan, counting->started);
	if (plan->delay && plan->delay != NEVER)
		due = (struct schedule){ .enabling = counting->started + plan->delay,
					 .interval = NEVER,
					 .end = NEVER };
	TRY(follow(counting, &due));
	probe_heirs_explain(counting->opened_events.heirs, counting->notes);
	if (counting->counts.rules.grouping == BY_THREAD &&
	    probe_heirs_count_tasks(counting->opened_events.heirs))
		notes_add(
			counting->notes,
			"the probes' counts for new threads and processes are in the first thread's row");
	return finish(counting, &due);
}

void counting_release(struct counting *counting)
{
	workload_release(&counting->workload);
	opened_events_release(&counting->opened_events);
	lifeline_release(&counting->lifeline);
	left_out_release(&counting->left_out);
	watch_release(&counting->watch);
	vec_release(&counting->sources);
	counts_release(&counting->counts);
}
