#include "record/run/collector.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>

#include "base/text.h"

/* Short while programs start, so that their files are opened before they can go. */
#define SHORTEST_PAUSE (4 * NS_PER_MS)
#define LONGEST_PAUSE (100 * NS_PER_MS)

/* The files of a series are named by the hundredth of a second. */
#define SHORTEST_SWITCH_INTERVAL (10 * NS_PER_MS)

enum { RINGS_PER_DRAINER = 16, MOST_SWITCHES_DUE = 4 };

struct collector {
	struct session *session;
	const struct record_settings *settings;
	struct watch *watch;
	struct writer_thread *writer_thread;
	struct pool *pool;
	uint64_t started, pause, next_switch;
	struct repeats *repeats;
	size_t toggles_done;
	struct watch_marks *marks;
	int interrupt;
	bool ended, hung_up;
};

/* Asks for a short time slice, which since Linux 6.12 brings a quicker turn and no more time. */
static void ask_for_prompt_turns(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice, deadline, period;
	} wish = { 0 };

	if (syscall(SYS_sched_getattr, 0, &wish, sizeof(wish), 0) || wish.policy != SCHED_OTHER)
		return;
	wish.slice = 100 * NS_PER_US;
	syscall(SYS_sched_setattr, 0, &wish, 0);
}

/* *found says whether the sweep before found anything, and then whether this one did. */
static MUST_USE struct error *sweep(struct collector *collector, bool snapshot, bool ends_file,
				    bool *found)
{
	struct rounds *rounds = &collector->writer_thread->rounds;
	struct round *round = rounds_blank(rounds);
	TRY_ALLOC(round);

	if (!*found)
		watch_marks_take(collector->marks, &round->chunks[0]);

	struct error *error =
		rings_drain(&collector->session->rings, round->chunks, snapshot, collector->pool);
	for (size_t i = 0; i < round->chunk_count; i++)
		round->size += round->chunks[i].size;
	round->drained_at = monotonic_now();
	round->ends_file = ends_file;
	atomic_fetch_add(&collector->writer_thread->switches_due, ends_file);
	*found = round->size || ends_file;
	rounds_send(rounds, round);
	return error;
}

/* The writer thread holds each round until the next, so a second follows at once. */
static MUST_USE struct error *drain(struct collector *collector, bool snapshot, bool ends_file)
{
	bool found = false;

	TRY(sweep(collector, snapshot, ends_file, &found));
	return found ? sweep(collector, false, false, &found) : NULL;
}

static void tell(const struct collector *collector, const char *line)
{
	if (collector->settings->tell)
		collector->settings->tell(line);
}

static void obey(struct collector *collector, bool on, const char *name)
{
	const struct session *session = collector->session;
	bool of_switches =
		!name || text_equal(name, session->list->events.items[session->plan.switches].name);

	if (of_switches && !on)
		watch_marks_set(collector->marks, false);
	if (!name)
		session_switch_events(collector->session, on);
	if (!name || on)
		cpu_meter_switch(&collector->writer_thread->output.series.meter, on);
	if (name && !opened_events_enable(&collector->session->opened_events, name, on))
		notes_add(collector->watch->notes,
			  "--control: a command named an event that is not being recorded");
	else
		tell(collector, on ? "events enabled" : "events disabled");
	if (of_switches && on)
		watch_marks_set(collector->marks, true);
}

static uint64_t after(uint64_t time, uint64_t span)
{
	return span > NEVER - time ? NEVER : time + span;
}

static uint64_t next_toggle(const struct collector *collector)
{
	const struct delay *delay = &collector->settings->delay;

	if (collector->toggles_done == delay->count)
		return NEVER;
	return after(collector->started, delay->toggles[collector->toggles_done]);
}

/* --duration counts from the end of a delay. */
static uint64_t end_time(const struct collector *collector)
{
	const struct record_settings *settings = collector->settings;
	uint64_t begun =
		after(collector->started, settings->delay.count ? settings->delay.toggles[0] : 0);

	return settings->duration ? after(begun, settings->duration) : NEVER;
}

static uint64_t next_deadline(struct collector *collector)
{
	if (atomic_exchange(&collector->writer_thread->saw_sideband, false))
		collector->pause = SHORTEST_PAUSE;
	else
		collector->pause = MIN(collector->pause * 5 / 4, LONGEST_PAUSE);

	uint64_t soon = monotonic_now() + collector->pause;
	uint64_t toggle = next_toggle(collector), end = end_time(collector);
	return MIN(MIN(soon, collector->next_switch), MIN(toggle, end));
}

static void schedule_switch(struct collector *collector, uint64_t now)
{
	uint64_t interval = collector->settings->rotation.interval;

	collector->next_switch =
		interval ? after(now, MAX(interval, SHORTEST_SWITCH_INTERVAL)) : NEVER;
}

/* The kernel takes the events off a task that executes a program which it may not look into. */
static MUST_USE struct error *take_turn(struct collector *collector)
{
	const struct record_settings *settings = collector->settings;
	struct watch *watch = collector->watch;
	enum watch_cause cause;

	TRY(watch_next(watch, next_deadline(collector), &cause));
	if (cause == HAPPENED_END &&
	    repeats_advance(collector->repeats, watch->workload, watch->notes))
		cause = HAPPENED_DEADLINE;
	if (cause == HAPPENED_ENABLE || cause == HAPPENED_DISABLE)
		obey(collector, cause == HAPPENED_ENABLE, watch->event_name);
	if (cause == HAPPENED_INTERRUPT)
		collector->interrupt = watch->signal_number;

	uint64_t now = monotonic_now();
	while (now >= next_toggle(collector))
		obey(collector, collector->toggles_done++ % 2 == 0, NULL);

	bool tasks_left = rings_note_hangups(&collector->session->rings);
	if (!tasks_left && !collector->hung_up)
		session_explain_hangup(collector->session, collector->watch->notes);
	collector->hung_up = !tasks_left;
	collector->ended = cause == HAPPENED_END || cause == HAPPENED_STOP ||
			   collector->interrupt || now >= end_time(collector) ||
			   atomic_load(&collector->writer_thread->wants_end) ||
			   (!tasks_left && collector->session->target.kind == TARGET_THREADS);
	if (collector->ended)
		return NULL;

	bool timed = now >= collector->next_switch, asked = cause == HAPPENED_SNAPSHOT;
	if (timed)
		schedule_switch(collector, now);
	/* Files that are asked for faster than they can be finished would queue up without end. */
	timed &= writer_thread_files_due(collector->writer_thread) < MOST_SWITCHES_DUE;
	if (!timed && !asked && rounds_are_full(&collector->writer_thread->rounds))
		return NULL;
	return drain(collector, timed || asked, timed || (asked && settings->rotation.on_signal));
}

struct error *collector_run(struct session *session, struct watch *watch,
			    struct writer_thread *writer_thread, struct repeats *repeats,
			    struct watch_marks *marks, int *interrupt)
{
	const struct record_settings *settings = session->settings;
	uint64_t jobs =
		settings->jobs ? settings->jobs : session->rings.all.count / RINGS_PER_DRAINER;
	/* Without memory for a pool, this thread drains alone. */
	AUTO(pool) *pool = jobs > 1 ? pool_new((unsigned)MIN(jobs, POOL_MAX_WORKERS)) : NULL;
	struct collector collector = { .session = session,
				       .settings = settings,
				       .watch = watch,
				       .writer_thread = writer_thread,
				       .pool = pool,
				       .started = monotonic_now(),
				       .pause = SHORTEST_PAUSE,
				       .repeats = repeats };
	struct error *error = NULL;

	collector.marks = marks;
	watch->data = session->rings.polls;
	watch->data_count = session->rings.all.count;
	ask_for_prompt_turns();
	schedule_switch(&collector, collector.started);
	while (!error && !collector.ended)
		error = take_turn(&collector);
	watch->data_count = 0;
	*interrupt = collector.interrupt;
	watch_marks_set(marks, false);
	opened_events_enable(&session->opened_events, NULL, false);
	cpu_meter_switch(&writer_thread->output.series.meter, false);
	return error ? error : drain(&collector, true, false);
}
