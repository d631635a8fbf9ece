#include "record/scribe.h"

#include <stdio.h>
#include <sys/prctl.h>

#include "abi/off_cpu.h"
#include "record/annex.h"
#include "record/existing.h"
#include "record/history.h"
#include "record/switches.h"

/* Most readings of /proc end sooner, and then nothing needs to be done twice. */
#define DRAFT_DELAY (50 * NS_PER_MS)

enum { RINGS_PER_UNWINDER = 4, MOST_UNNAMED_FILES = 64 };

static unsigned unwinders(const struct session *session)
{
	uint64_t jobs = session->settings->jobs
				? session->settings->jobs
				: MAX(session->rings.all.count / RINGS_PER_UNWINDER, 1);

	return (unsigned)MIN(jobs, POOL_MAX_WORKERS);
}

static bool has_namer(const struct scribe *scribe)
{
	return rotation_wanted(&scribe->session->settings->rotation);
}

struct error *scribe_init(struct scribe *scribe, const struct session *session)
{
	scribe->session = session;
	scribe->awaits_branches = session_samples(session, SAMPLE_BRANCH_STACK);
	pthread_mutex_init(&scribe->stand_in.pen, NULL);
	rounds_init(&scribe->rounds, session->rings.all.count);
	TRY(ledger_init(&scribe->ledger, session));
	if (has_namer(scribe)) {
		scribe->ledger.keeps_history = true;
		scribe->ledger.tracks = plan_unwinds(&session->plan);
	}
	if (plan_unwinds(&session->plan))
		TRY(chains_init(&scribe->chains, session, scribe->ledger.tracker.timeline,
				unwinders(session)));
	return volumes_open(&scribe->volumes, session);
}

void scribe_release(struct scribe *scribe)
{
	error_free(scribe_join(scribe));
	namer_release(&scribe->namer);
	buffer_release(&scribe->sleepers.samples);
	twins_release(&scribe->twins);
	chains_release(&scribe->chains);
	ledger_release(&scribe->ledger);
	volumes_release(&scribe->volumes);
	rounds_release(&scribe->rounds);
	notes_release(&scribe->notes);
}

/* At once, as samples that were written ahead have no names without these. */
static struct error *write_existing(struct scribe *scribe, struct buffer *records)
{
	struct writer *writer = &scribe->volumes.writer;
	uint64_t before = writer->size;

	TRY(writer_take(writer, records));
	TRY(writer_flush(writer));
	scribe->repeated_bytes += writer->size - before;
	return NULL;
}

static struct error *take_existing(void *context, struct buffer *records)
{
	struct scribe *scribe = context;

	TRY_ALLOC(!records->failed);
	TRY(ledger_take_existing(&scribe->ledger, records));
	pthread_mutex_lock(&scribe->stand_in.pen);

	struct error *error = write_existing(scribe, records);
	pthread_mutex_unlock(&scribe->stand_in.pen);
	return error;
}

static void cover_time(struct volumes *volumes, uint64_t time)
{
	volumes->first_sample = MIN(volumes->first_sample, time);
	volumes->last_sample = MAX(volumes->last_sample, time);
}

static void count_sample(struct scribe *scribe, struct cursor body)
{
	cursor_skip(&body, scribe->session->layouts.items[0].time);
	cover_time(&scribe->volumes, cursor_u64(&body));
	scribe->outcome.samples++;
}

/* Waits reach beyond the first and the last sample. */
static void count_switch(struct scribe *scribe, const struct record *record)
{
	const struct session *session = scribe->session;
	struct sample where;

	if (!session->settings->sampling.off_cpu ||
	    !sample_read_trailer(&session->layouts.items[session->plan.switches], record, &where) ||
	    where.tid != WATCH_MARK_TID || !where.time)
		return;
	cover_time(&scribe->volumes, where.time);
	scribe->watched_until = record->misc & MISC_SWITCH_OUT ? 0 : where.time;
}

static bool has_branches(const struct session *session, const struct record *record)
{
	size_t event = session->sources.items[session_source_of(session, record)].event;
	struct sample_layout layout;
	struct sample_tail tail;

	sample_layout_init(&layout, &session->written.items[event].attr);
	return sample_read_tail(&layout, record, &tail) && cursor_left(&tail.branches);
}

static void count_record(struct scribe *scribe, struct record *record)
{
	switch (record->type) {
	case RECORD_SAMPLE:
		count_sample(scribe, record->body);
		if (scribe->awaits_branches)
			scribe->awaits_branches = !has_branches(scribe->session, record);
		scribe->saw_kernel |= record_mode(record) == MODE_KERNEL;
		break;
	case RECORD_SWITCH:
		count_switch(scribe, record);
		break;
	case RECORD_LOST:
		cursor_skip(&record->body, sizeof(uint64_t));
		scribe->outcome.lost_by_records += cursor_u64(&record->body);
		break;
	case RECORD_LOST_SAMPLES:
		scribe->outcome.dropped_by_hardware += cursor_u64(&record->body);
		break;
	case RECORD_THROTTLE:
		scribe->outcome.throttles++;
		break;
	default:
		break;
	}
}

/* How many more bytes of records --max-size allows. */
static uint64_t room_left(const struct scribe *scribe)
{
	const struct writer *writer = &scribe->volumes.writer;
	uint64_t limit = scribe->session->settings->max_size;
	uint64_t used = scribe->volumes.earlier_bytes + writer->size + writer->pending.size;

	if (limit && used >= limit)
		return 0;
	return limit && !writer->compression ? limit - used : UINT64_MAX;
}

static struct error *write_chunk(struct scribe *scribe, const struct buffer *chunk)
{
	struct cursor in = records_in(chunk);
	uint64_t room = room_left(scribe);
	size_t size = 0;

	for (struct record record; size < room && next_record(&in, &record);) {
		count_record(scribe, &record);
		size = chunk->size - cursor_left(&in);
	}
	return writer_add(&scribe->volumes.writer, chunk->data, size);
}

static struct error *note_forks(struct scribe *scribe, struct round *round)
{
	for (size_t i = 0; round && !round->forks_noted && i < round->chunk_count; i++)
		TRY(twins_note_forks(&scribe->twins, &round->chunks[i]));
	if (round)
		round->forks_noted = true;
	return NULL;
}

/* Makes the round's records into those that the file gets. `next` may be NULL. */
static struct error *refine(struct scribe *scribe, struct chains *chains, struct round *round,
			    struct round *next)
{
	if (scribe->session->has_late_threads) {
		TRY(note_forks(scribe, round));
		TRY(note_forks(scribe, next));
		for (size_t i = 0; i < round->chunk_count; i++)
			TRY(twins_remove(&scribe->twins, scribe->session, &round->chunks[i]));
	}
	return chains->pool ? chains_unwind(chains, round) : NULL;
}

static struct error *write_chunks(struct scribe *scribe, struct round *round)
{
	round->written = true;
	for (size_t i = 0; i < round->chunk_count; i++)
		TRY(write_chunk(scribe, &round->chunks[i]));
	return NULL;
}

/* Any sooner, they would tell readers that all rounds up to their time have come. */
static struct error *write_sleepers(struct scribe *scribe, bool last_chance)
{
	struct sleepers *sleepers = &scribe->sleepers;

	if (!sleepers->samples.size ||
	    (!last_chance && scribe->volumes.last_sample < sleepers->newest))
		return NULL;
	TRY(write_chunk(scribe, &sleepers->samples));
	buffer_release(&sleepers->samples);
	return writer_flush(&scribe->volumes.writer);
}

static struct error *write_round(struct scribe *scribe, struct round *round, struct round *next)
{
	if (!round->size || round->written)
		return NULL;
	TRY(refine(scribe, &scribe->chains, round, next));
	TRY(write_chunks(scribe, round));
	/* A snapshot's samples are older than what went before, so no order can be promised. */
	if (!scribe->session->settings->overwrite)
		TRY(writer_mark(&scribe->volumes.writer, RECORD_FINISHED_ROUND));
	return writer_flush(&scribe->volumes.writer);
}

/*
 * `round` may be NULL. No marker follows it: that would let readers resolve samples whose mappings
 * are yet to come.
 */
static struct error *write_ahead(struct scribe *scribe, struct round *round, struct round *next)
{
	struct stand_in *stand_in = &scribe->stand_in;
	SCOPED(buffer) described = { 0 };

	if (scribe->chains.pool && !stand_in->draft.chains.pool)
		TRY(draft_init(&stand_in->draft, scribe->session, unwinders(scribe->session)));
	if (scribe->chains.pool)
		TRY(draft_take_round(&stand_in->draft, next, &described));
	if (round)
		TRY(refine(scribe, &stand_in->draft.chains, round, next));
	pthread_mutex_lock(&stand_in->pen);

	struct error *error = round ? write_chunks(scribe, round) : NULL;
	if (!error)
		error = write_existing(scribe, &described);
	pthread_mutex_unlock(&stand_in->pen);
	return error;
}

static void *run_stand_in(void *argument)
{
	struct scribe *scribe = argument;
	struct stand_in *stand_in = &scribe->stand_in;
	struct round *held = NULL, *next;

	if (scribe->chains.pool)
		rounds_pause_peeking(&scribe->rounds, DRAFT_DELAY);
	while (!stand_in->error && (next = rounds_peek(&scribe->rounds, held))) {
		stand_in->error = write_ahead(scribe, held, next);
		held = next;
	}
	return NULL;
}

/* Without a thread, the samples wait. */
static void call_stand_in(struct scribe *scribe)
{
	scribe->stand_in.running = !thread_start(&scribe->stand_in.thread, run_stand_in, scribe);
}

static struct error *dismiss_stand_in(struct scribe *scribe)
{
	struct stand_in *stand_in = &scribe->stand_in;

	if (!stand_in->running)
		return NULL;
	rounds_stop_peeking(&scribe->rounds);
	pthread_join(stand_in->thread, NULL);
	stand_in->running = false;
	chains_count_ends(&stand_in->draft.chains, scribe->outcome.stack_ends);
	draft_release(&stand_in->draft);
	return TAKE(stand_in->error);
}

void scribe_add_names(struct scribe *scribe, struct notes *notes)
{
	const struct session *session = scribe->session;
	struct ledger *ledger = has_namer(scribe) ? &scribe->namer.ledger : &scribe->ledger;
	struct annex annex = { session->settings,
			       &scribe->volumes.writer,
			       volumes_path(&scribe->volumes),
			       &ledger->tracker,
			       session_samples(session, SAMPLE_STACK_USER),
			       session->settings->progress };

	annex_write(&annex, notes);
}

unsigned scribe_files_due(struct scribe *scribe)
{
	return atomic_load(&scribe->switches_due) + atomic_load(&scribe->namer.files_due);
}

/* The marker also keeps the data from being empty, which perf takes for an unfinished file. */
static struct error *end_starting_state(struct scribe *scribe)
{
	struct writer *writer = &scribe->volumes.writer;
	uint64_t before = writer->size;

	TRY(writer_mark(writer, RECORD_FINISHED_INIT));
	TRY(writer_flush(writer));
	scribe->repeated_bytes += writer->size - before;
	return NULL;
}

static struct error *begin_next_file(struct scribe *scribe)
{
	struct volumes *volumes = &scribe->volumes;
	struct buffer *history = &scribe->ledger.history;
	SCOPED(buffer) mark = { 0 };

	TRY(history_prune(history));
	TRY(writer_add(&volumes->writer, history->data, history->size));
	/* Waits go on where those of the last file end. */
	if (scribe->watched_until) {
		switches_mark(scribe->session, scribe->watched_until, true, &mark);
		cover_time(volumes, scribe->watched_until);
		TRY(writer_take(&volumes->writer, &mark));
	}
	scribe->repeated_bytes = volumes->writer.size;
	return end_starting_state(scribe);
}

static struct error *switch_file(struct scribe *scribe)
{
	struct volumes *volumes = &scribe->volumes;
	struct ledger *ledger = &scribe->ledger;
	struct finished_volume *finished = NULL;

	scribe->switch_asked = false;
	TRY_ALLOC(!ledger->early.failed && !ledger->history.failed);
	TRY(writer_add(&volumes->writer, ledger->early.data, ledger->early.size));
	TRY(volumes_finish(volumes));

	AUTO(error) *creating = volumes_next(volumes, &finished);
	TRY(namer_hand_over(&scribe->namer, &ledger->applied, finished));
	return creating ? TAKE(creating) : begin_next_file(scribe);
}

/* What every file repeats does not count, or a small size would never let a sample in. */
static bool has_reached_size(struct scribe *scribe)
{
	uint64_t size = scribe->session->settings->rotation.size;

	return size && scribe->volumes.writer.size - scribe->repeated_bytes >= size &&
	       atomic_load(&scribe->namer.files_due) < MOST_UNNAMED_FILES;
}

/* Listing the kernel's symbols takes long enough to be worth doing meanwhile. */
static void prepare_kernel_names(struct scribe *scribe)
{
	if (!scribe->saw_kernel || scribe->expects_kernel || has_namer(scribe))
		return;
	scribe->expects_kernel = true;
	if (!scribe->volumes.file.is_stream && !scribe->session->settings->no_symbols)
		objects_expect_kernel(scribe->ledger.tracker.objects);
}

/* With `next` in hand, all that the samples of `held` depend on is known. Either may be NULL. */
static struct error *step(struct scribe *scribe, struct round *held, struct round *next)
{
	struct ledger *ledger = &scribe->ledger;
	uint64_t arrivals = ledger->arrivals;

	TRY(ledger_take_round(ledger, next));
	if (ledger->arrivals != arrivals)
		atomic_store(&scribe->saw_sideband, true);
	if ((ledger_poll(ledger, !next) || ledger->applied.size) && has_namer(scribe))
		TRY(namer_hand_over(&scribe->namer, &ledger->applied, NULL));
	if (!held)
		return NULL;
	TRY(write_round(scribe, held, next));
	TRY(write_sleepers(scribe, !next));
	prepare_kernel_names(scribe);
	scribe->switch_asked |= held->ends_file;
	atomic_fetch_sub(&scribe->switches_due, held->ends_file);
	/* A file cannot end before the ledger has had all that is in it. */
	if (next && next->written)
		return NULL;
	scribe->is_full = !room_left(scribe);
	if (!next || scribe->is_full || !(scribe->switch_asked || has_reached_size(scribe)))
		return NULL;
	return switch_file(scribe);
}

static struct error *begin(struct scribe *scribe)
{
	scribe->repeated_bytes = scribe->volumes.writer.size;
	if (has_namer(scribe))
		TRY(namer_start(&scribe->namer, scribe->session));
	if (scribe->session->target.kind != TARGET_COMMAND)
		call_stand_in(scribe);

	AUTO(error) *reading =
		describe_existing(scribe->session, take_existing, scribe, &scribe->notes);
	if (!reading)
		reading = sleepers_find(scribe->session, scribe->ledger.tracker.timeline,
					&scribe->sleepers);
	TRY(dismiss_stand_in(scribe));
	return reading ? TAKE(reading) : end_starting_state(scribe);
}

static void *run(void *argument)
{
	struct scribe *scribe = argument;
	struct round *held = NULL;
	char name[32];

	/* The threads that this one starts inherit it. */
	snprintf(name, sizeof(name), WRITING_THREAD_NAME, getpid());
	prctl(PR_SET_NAME, name);
	scribe->error = begin(scribe);
	do {
		bool ended = scribe->error || scribe->is_full;

		atomic_store(&scribe->wants_end, ended);

		struct round *next = rounds_receive(&scribe->rounds);
		if (!ended)
			scribe->error = step(scribe, held, next);
		rounds_recycle(&scribe->rounds, held);
		held = next;
	} while (held);

	AUTO(error) *naming = namer_join(&scribe->namer);
	vec_for_each(text, &scribe->namer.notes.texts)
		notes_add(&scribe->notes, "%s", *text);
	if (!scribe->error)
		scribe->error = TAKE(naming);
	return NULL;
}

struct error *scribe_start(struct scribe *scribe)
{
	int code = thread_start(&scribe->thread, run, scribe);
	scribe->running = !code;
	return code ? error_system(code, "cannot start a thread") : NULL;
}

bool scribe_ends_within(struct scribe *scribe, time_t seconds)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += seconds;
	rounds_close(&scribe->rounds);
	if (scribe->running && !pthread_timedjoin_np(scribe->thread, NULL, &deadline))
		scribe->running = false;
	return !scribe->running;
}

struct error *scribe_join(struct scribe *scribe)
{
	if (scribe->running) {
		rounds_close(&scribe->rounds);
		pthread_join(scribe->thread, NULL);
	}
	scribe->running = false;
	return TAKE(scribe->error);
}
