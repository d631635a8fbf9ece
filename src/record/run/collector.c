/* The main thread of a running recording: it drains the rings, and obeys signals and commands. */
#include "base/text.h"
#include "os/priority.h"
#include "record/run/state.h"
#include "record/session/calls.h"

/* Short while programs start, so that their files are opened before they can go. */
#define SHORTEST_PAUSE (4 * NS_PER_MS)
#define LONGEST_PAUSE (100 * NS_PER_MS)
/* The rings must hold a slow call, and what follows it until it is noticed. */
#define LONGEST_PAUSE_FOR_CALLS (20 * NS_PER_MS)

/* The files of a series are named by the hundredth of a second. */
#define SHORTEST_ROTATION (10 * NS_PER_MS)

enum { RINGS_PER_DRAINER = 16, MOST_FILES_DUE = 4 };

struct collector {
	struct recorder *recorder;
	struct session *session;
	const struct record_settings *settings;
	struct writer_thread *writer;
	struct pool *pool; /* drains many rings in parallel; or NULL */
	uint64_t started, end, pause;
	uint64_t rotation_interval, next_rotation;
	uint64_t last_snapshot; /* in the records' clock; only with --calls */
	size_t toggles_done; /* of -D */
	bool snapshot_due;
	bool ended;
};

static void mark_gaps(struct collector *collector, struct round *snapshot, uint64_t begun)
{
	const struct session *session = collector->session;
	uint64_t whole_since = 0;

	for (size_t i = 0; i < snapshot->chunk_count; i++) {
		uint64_t end = calls_mark_gap(session, &session->rings.all.items[i],
					      collector->last_snapshot, &snapshot->chunks[i]);

		whole_since = MAX(whole_since, end);
	}
	collector->last_snapshot = begun;
	call_trigger_note_snapshot(&collector->recorder->call_trigger, whole_since);
}

/* Sends one round. *found says whether the one before held anything, and then whether this does. */
static MUST_USE struct error *send_round(struct collector *collector, bool snapshot, bool ends_file,
					 bool *found)
{
	struct rounds *rounds = &collector->writer->rounds;
	struct round *round = rounds_blank(rounds);
	TRY_ALLOC(round);

	bool is_first = !*found;
	if (is_first)
		off_cpu_marks_take(&collector->recorder->marks, &round->chunks[0]);

	bool marks_gaps = snapshot && collector->settings->overwrite &&
			  collector->settings->calls.texts.count;
	uint64_t begun = marks_gaps ? session_now(collector->session) : 0;
	struct error *error =
		rings_drain(&collector->session->rings, round->chunks, snapshot, collector->pool);
	if (marks_gaps)
		mark_gaps(collector, round, begun);
	for (size_t i = 0; i < round->chunk_count; i++)
		round->size += round->chunks[i].size;
	round->drained_at = monotonic_now();
	round->ends_file = ends_file;
	collector->writer->rotations_due += ends_file;
	*found = round->size || ends_file;
	/* One wakeup serves both rounds of a pair. */
	if (is_first && *found)
		rounds_queue(rounds, round);
	else
		rounds_send(rounds, round);
	return error;
}

/* The writer thread holds each round until the next, so a second follows at once. */
static MUST_USE struct error *drain(struct collector *collector, bool snapshot, bool ends_file)
{
	bool found = false;

	TRY(send_round(collector, snapshot, ends_file, &found));
	return found ? send_round(collector, false, false, &found) : NULL;
}

/* Switches the event of that name, or with NULL all of them. */
static void enable_events(struct recorder *recorder, bool on, const char *name)
{
	const struct session *session = &recorder->session;
	bool affects_marks =
		!name ||
		text_equal(name, session->list->events.items[session->plan.switch_event].name);

	if (affects_marks && !on)
		off_cpu_marks_set(&recorder->marks, false);
	if (!name)
		session_enable(session, on);
	if (!name || on)
		cpu_meter_enable(&recorder->output.meter, on);
	if (name && !opened_events_enable(&session->opened, name, on))
		notes_add(recorder->notes,
			  "--control: a command named an event that is not being recorded");
	else if (session->settings->tell)
		session->settings->tell(on ? "events enabled" : "events disabled");
	if (affects_marks && on)
		off_cpu_marks_set(&recorder->marks, true);
}

static uint64_t next_toggle(const struct collector *collector)
{
	const struct delay *delay = &collector->settings->delay;

	if (collector->toggles_done == delay->count)
		return NEVER;
	/* A span of 0 would mean never. */
	return deadline_after(collector->started, MAX(delay->toggles[collector->toggles_done], 1));
}

static uint64_t next_deadline(struct collector *collector)
{
	if (atomic_exchange(&collector->writer->saw_sideband, false))
		collector->pause = SHORTEST_PAUSE;
	else
		collector->pause = MIN(collector->pause * 5 / 4, LONGEST_PAUSE);

	if (collector->settings->snapshot_over)
		collector->pause = MIN(collector->pause, LONGEST_PAUSE_FOR_CALLS);

	uint64_t soon = monotonic_now() + collector->pause;
	return MIN(MIN(soon, collector->next_rotation),
		   MIN(next_toggle(collector), collector->end));
}

/* Waits for the next thing to happen, and then drains the rings if there is room. */
static MUST_USE struct error *run_once(struct collector *collector)
{
	const struct record_settings *settings = collector->settings;
	struct recorder *recorder = collector->recorder;
	struct watch *watch = &recorder->watch;
	enum watch_cause cause;

	TRY(watch_next(watch, next_deadline(collector), &cause));
	if (cause == WATCH_END &&
	    repeats_advance(&recorder->repeats, &recorder->workload, recorder->notes))
		cause = WATCH_DEADLINE;
	if (cause == WATCH_ENABLE || cause == WATCH_DISABLE)
		enable_events(recorder, cause == WATCH_ENABLE, watch->event_name);
	if (cause == WATCH_INTERRUPT)
		recorder->interrupt = watch->signal_number;

	uint64_t now = monotonic_now();
	while (now >= next_toggle(collector))
		enable_events(recorder, collector->toggles_done++ % 2 == 0, NULL);

	bool tasks_left = rings_note_hangups(&collector->session->rings);
	collector->ended = cause == WATCH_END || cause == WATCH_STOP || recorder->interrupt ||
			   now >= collector->end || collector->writer->wants_end ||
			   (!tasks_left && collector->session->target.kind == TARGET_THREADS);
	TRY(call_trigger_poll(&recorder->call_trigger, &collector->session->rings));
	if (collector->ended)
		return NULL;

	session_adapt(collector->session);

	bool rotates = now >= collector->next_rotation;
	if (rotates)
		collector->next_rotation = deadline_after(now, collector->rotation_interval);
	/* Files that are asked for faster than they can be finished would queue up without end. */
	bool has_room = collector->writer->rotations_due + collector->writer->embedder.files_due <
			MOST_FILES_DUE;
	rotates &= has_room;
	collector->snapshot_due |=
		cause == WATCH_SNAPSHOT || call_trigger_fires(&recorder->call_trigger);

	bool snapshot = collector->snapshot_due &&
			(has_room || !(settings->triggers || settings->snapshot_over));
	collector->snapshot_due &= !snapshot;
	if (!rotates && !snapshot && rounds_are_full(&collector->writer->rounds))
		return NULL;
	return drain(collector, rotates || snapshot,
		     rotates || (snapshot && settings->rotation.on_signal));
}

struct error *collector_run(struct recorder *recorder)
{
	struct session *session = &recorder->session;
	const struct record_settings *settings = session->settings;
	uint64_t jobs =
		settings->jobs ? settings->jobs : session->rings.all.count / RINGS_PER_DRAINER;
	uint64_t interval = settings->rotation.interval;
	/* Without memory for a pool, this thread drains alone. */
	AUTO(pool) *pool = jobs > 1 ? pool_new((unsigned)MIN(jobs, POOL_MAX_WORKERS)) : NULL;
	struct collector collector = {
		.recorder = recorder,
		.session = session,
		.settings = settings,
		.writer = &recorder->writer,
		.pool = pool,
		.started = monotonic_now(),
		.pause = SHORTEST_PAUSE,
		.rotation_interval = interval ? MAX(interval, SHORTEST_ROTATION) : NEVER
	};
	struct error *error = NULL;

	recorder->watch.data = session->rings.polls;
	recorder->watch.data_count = session->rings.all.count;
	priority_shorten_slice();
	if (session_copies_at_switches(session))
		priority_raise(20);
	collector.next_rotation = deadline_after(collector.started, collector.rotation_interval);
	/* --duration counts from the end of a delay. */
	collector.end =
		deadline_after(settings->delay.count ? next_toggle(&collector) : collector.started,
			       settings->duration);
	while (!error && !collector.ended)
		error = run_once(&collector);
	recorder->watch.data_count = 0;
	off_cpu_marks_set(&recorder->marks, false);
	opened_events_enable(&session->opened, NULL, false);
	cpu_meter_enable(&recorder->output.meter, false);
	return error ? error : drain(&collector, true, false);
}
