#include "record/scribe.h"

#include <stdio.h>
#include <sys/prctl.h>

#include "base/text.h"
#include "capture/watch.h"
#include "record/annex.h"
#include "record/existing.h"
#include "record/history.h"

#define POLL_INTERVAL (100 * NS_PER_MS)

enum { RINGS_PER_UNWINDER = 4 };

struct error *scribe_init(struct scribe *scribe, const struct session *session)
{
	size_t rings = session->rings.all.count;
	uint64_t jobs = session->settings->jobs ? session->settings->jobs
						: MAX(rings / RINGS_PER_UNWINDER, 1);

	scribe->session = session;
	scribe->awaits_branches = session_samples(session, SAMPLE_BRANCH_STACK);
	pthread_mutex_init(&scribe->stand_in.pen, NULL);
	rounds_init(&scribe->rounds, rings);
	TRY(ledger_init(&scribe->ledger, session));
	if (plan_unwinds(&session->plan))
		TRY(chains_init(&scribe->chains, session, scribe->ledger.tracker.timeline,
				(unsigned)MIN(jobs, POOL_MAX_WORKERS)));
	return volumes_open(&scribe->volumes, session);
}

void scribe_release(struct scribe *scribe)
{
	error_free(scribe_join(scribe));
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

	if (session->settings->sampling.off_cpu &&
	    sample_read_trailer(&session->layouts.items[session->plan.switches], record, &where) &&
	    where.time)
		cover_time(&scribe->volumes, where.time);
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

static struct error *write_chunks(struct scribe *scribe, const struct round *round)
{
	for (size_t i = 0; i < round->chunk_count; i++)
		TRY(write_chunk(scribe, &round->chunks[i]));
	return NULL;
}

static struct error *write_round(struct scribe *scribe, struct round *round)
{
	const struct session *session = scribe->session;

	if (!round->size || round->written)
		return NULL;
	for (size_t i = 0; session->has_late_threads && i < round->chunk_count; i++)
		TRY(twins_remove(&scribe->ledger.twins, session, &round->chunks[i]));
	if (scribe->chains.pool)
		TRY(chains_unwind(&scribe->chains, round));
	TRY(write_chunks(scribe, round));
	/* A snapshot's samples are older than what went before, so no order can be promised. */
	if (!session->settings->overwrite)
		TRY(writer_mark(&scribe->volumes.writer, RECORD_FINISHED_ROUND));
	return writer_flush(&scribe->volumes.writer);
}

static bool is_time_to_switch(const struct scribe *scribe, const struct round *round)
{
	uint64_t size = scribe->session->settings->rotation.size;

	/* What every file repeats does not count, or a small size would never let a sample in. */
	return round->ends_file ||
	       (size && scribe->volumes.writer.size - scribe->repeated_bytes >= size);
}

/* No marker follows: it would let readers resolve samples whose mappings are yet to come. */
static struct error *write_ahead(struct scribe *scribe, struct round *round)
{
	round->written = true;
	TRY(write_chunks(scribe, round));
	return writer_flush(&scribe->volumes.writer);
}

static void *run_stand_in(void *argument)
{
	struct scribe *scribe = argument;
	struct stand_in *stand_in = &scribe->stand_in;
	struct round *round = stand_in->in_hand, *last = NULL;

	while (round || (round = last = rounds_peek(&scribe->rounds, last))) {
		pthread_mutex_lock(&stand_in->pen);
		stand_in->error = write_ahead(scribe, round);

		bool done =
			stand_in->error || !room_left(scribe) || is_time_to_switch(scribe, round);
		pthread_mutex_unlock(&stand_in->pen);
		if (done)
			break;
		round = NULL;
	}
	return NULL;
}

/* Samples that need the ledger before they are written must wait, as must all without a thread. */
static void call_stand_in(struct scribe *scribe, struct round *in_hand)
{
	struct stand_in *stand_in = &scribe->stand_in;

	if (scribe->chains.pool || scribe->session->has_late_threads)
		return;
	stand_in->in_hand = in_hand;
	rounds_stop_peeking(&scribe->rounds, false);
	stand_in->running = !thread_start(&stand_in->thread, run_stand_in, scribe);
}

static struct error *dismiss_stand_in(struct scribe *scribe)
{
	struct stand_in *stand_in = &scribe->stand_in;

	if (stand_in->running) {
		rounds_stop_peeking(&scribe->rounds, true);
		pthread_join(stand_in->thread, NULL);
	}
	stand_in->running = false;
	return TAKE(stand_in->error);
}

static void add_names(struct scribe *scribe, struct writer *writer, struct progress *progress,
		      struct notes *notes)
{
	struct annex annex = { scribe->session->settings,
			       writer,
			       volumes_path(&scribe->volumes),
			       &scribe->ledger.tracker,
			       session_samples(scribe->session, SAMPLE_STACK_USER),
			       progress };

	annex_write(&annex, notes);
}

void scribe_add_names(struct scribe *scribe, struct notes *notes)
{
	add_names(scribe, &scribe->volumes.writer, scribe->session->settings->progress, notes);
}

static void tell_of_file(const struct scribe *scribe)
{
	AUTO_FREE char *line = text_format("wrote %s", volumes_path(&scribe->volumes));

	if (line && scribe->session->settings->tell)
		scribe->session->settings->tell(line);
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

static struct error *begin_next_file(struct scribe *scribe, struct finished_volume *finished)
{
	struct volumes *volumes = &scribe->volumes;
	struct buffer *history = &scribe->ledger.history;

	TRY(volumes_next(volumes, finished));
	TRY(history_prune(history));
	TRY(writer_add(&volumes->writer, history->data, history->size));
	scribe->repeated_bytes = volumes->writer.size;
	return end_starting_state(scribe);
}

static struct error *switch_file(struct scribe *scribe, struct round *next)
{
	struct volumes *volumes = &scribe->volumes;
	struct ledger *ledger = &scribe->ledger;
	struct finished_volume finished;

	TRY_ALLOC(!ledger->early.failed && !ledger->history.failed);
	TRY(writer_add(&volumes->writer, ledger->early.data, ledger->early.size));
	TRY(volumes_finish(volumes));

	struct error *error = begin_next_file(scribe, &finished);
	if (!error)
		call_stand_in(scribe, next);
	add_names(scribe, &finished.writer, NULL, &scribe->notes);
	tell_of_file(scribe);
	if (!error)
		error = dismiss_stand_in(scribe);
	volumes_close(volumes, &finished);
	return error;
}

/* Listing the kernel's symbols takes long enough to be worth doing meanwhile. */
static void prepare_kernel_names(struct scribe *scribe)
{
	if (!scribe->saw_kernel || scribe->expects_kernel)
		return;
	scribe->expects_kernel = true;
	if (!scribe->volumes.file.is_stream && !scribe->session->settings->no_symbols)
		objects_expect_kernel(scribe->ledger.tracker.objects);
}

/* With `next` in hand, all that the samples of `held` depend on is known. Either may be NULL. */
static struct error *step(struct scribe *scribe, struct round *held, struct round *next)
{
	uint64_t now = monotonic_now(), arrivals = scribe->ledger.arrivals;

	TRY(ledger_take_round(&scribe->ledger, next));
	if (scribe->ledger.arrivals != arrivals)
		atomic_store(&scribe->saw_sideband, true);
	if (now >= scribe->next_poll || !next) {
		objects_poll(scribe->ledger.tracker.objects);
		scribe->next_poll = now + POLL_INTERVAL;
	}
	if (!held)
		return NULL;
	TRY(write_round(scribe, held));
	prepare_kernel_names(scribe);
	/* A file cannot end before the ledger has had all that is in it. */
	if (next && next->written)
		return NULL;
	scribe->is_full = !room_left(scribe);
	if (held->ends_file)
		atomic_fetch_sub(&scribe->switches_due, 1);
	if (!next || scribe->is_full || !is_time_to_switch(scribe, held))
		return NULL;
	return switch_file(scribe, next);
}

static struct error *begin(struct scribe *scribe)
{
	scribe->repeated_bytes = scribe->volumes.writer.size;
	if (scribe->session->target.kind != TARGET_COMMAND)
		call_stand_in(scribe, NULL);

	AUTO(error) *reading =
		describe_existing(scribe->session, take_existing, scribe, &scribe->notes);
	TRY(dismiss_stand_in(scribe));
	return reading ? TAKE(reading) : end_starting_state(scribe);
}

static void *run(void *argument)
{
	struct scribe *scribe = argument;
	struct round *held = NULL;
	char name[32];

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
