#include "record/output/output.h"

#include "abi/off_cpu.h"
#include "capture/watch.h"
#include "record/session/off_cpu.h"

/* A kill may cost 250 ms. Records wait up to 100 in the rings, and a frame may take longer. */
#define TIME_TO_COMPRESS (60 * NS_PER_MS)

/* For records that could have been written at `ready`. Under --overwrite, none wait behind them. */
static void hurry(struct transcript *transcript, uint64_t ready)
{
	if (!transcript->session->settings->overwrite)
		writer_hurry(&transcript->volumes.writer, ready + TIME_TO_COMPRESS);
}

static void note_header(struct transcript *transcript)
{
	transcript->header_bytes = transcript->repeated_bytes = transcript->volumes.writer.size;
}

struct error *transcript_open(struct transcript *transcript, const struct session *session)
{
	transcript->session = session;
	transcript->awaits_branches = session_samples(session, SAMPLE_BRANCH_STACK);
	TRY(volumes_open(&transcript->volumes, session));
	note_header(transcript);
	return NULL;
}

void transcript_release(struct transcript *transcript)
{
	twins_release(&transcript->twins);
	volumes_release(&transcript->volumes);
}

/* What was written since the file had `start` bytes describes the state, as in every file. */
static struct error *flush_state(struct transcript *transcript, uint64_t start)
{
	struct writer *writer = &transcript->volumes.writer;

	TRY(writer_flush(writer));
	transcript->repeated_bytes += writer->size - start;
	return NULL;
}

/* At once, as samples that were written ahead have no names without these. */
struct error *transcript_add_state(struct transcript *transcript, struct buffer *records)
{
	struct writer *writer = &transcript->volumes.writer;
	uint64_t before = writer->size;

	hurry(transcript, monotonic_now());
	TRY(writer_take(writer, records));
	return flush_state(transcript, before);
}

/* The marker also keeps the data from being empty, which perf takes for an unfinished file. */
struct error *transcript_end_state(struct transcript *transcript)
{
	struct writer *writer = &transcript->volumes.writer;
	uint64_t before = writer->size;

	TRY(writer_mark(writer, RECORD_FINISHED_INIT));
	return flush_state(transcript, before);
}

static void cover_time(struct volumes *volumes, uint64_t time)
{
	volumes->first_sample = MIN(volumes->first_sample, time);
	volumes->last_sample = MAX(volumes->last_sample, time);
}

static void count_sample(struct transcript *transcript, struct cursor body)
{
	cursor_skip(&body, transcript->session->layouts.items[0].time);
	cover_time(&transcript->volumes, cursor_u64(&body));
	transcript->outcome.samples++;
}

/* Waits reach beyond the first and the last sample. */
static void count_switch(struct transcript *transcript, const struct record *record)
{
	const struct session *session = transcript->session;
	struct sample where;

	if (!session->settings->sampling.off_cpu ||
	    !sample_read_trailer(&session->layouts.items[session->plan.switches], record, &where) ||
	    where.tid != WATCH_MARK_TID || !where.time)
		return;
	cover_time(&transcript->volumes, where.time);
	transcript->watched_until = record->misc & MISC_SWITCH_OUT ? 0 : where.time;
}

static bool has_branches(const struct session *session, const struct record *record)
{
	size_t event = session->sources.items[session_source_of(session, record)].event;
	struct sample_layout layout;
	struct sample_tail tail;

	sample_layout_init(&layout, &session->written.items[event].attr);
	return sample_read_tail(&layout, record, &tail) && cursor_left(&tail.branches);
}

static void count_record(struct transcript *transcript, struct record *record)
{
	switch (record->type) {
	case RECORD_SAMPLE:
		count_sample(transcript, record->body);
		if (transcript->awaits_branches)
			transcript->awaits_branches = !has_branches(transcript->session, record);
		transcript->saw_kernel |= record_mode(record) == MODE_KERNEL;
		break;
	case RECORD_SWITCH:
		count_switch(transcript, record);
		break;
	case RECORD_LOST:
		cursor_skip(&record->body, sizeof(uint64_t));
		transcript->outcome.lost_by_records += cursor_u64(&record->body);
		break;
	case RECORD_LOST_SAMPLES:
		transcript->outcome.dropped_by_hardware += cursor_u64(&record->body);
		break;
	case RECORD_THROTTLE:
		transcript->outcome.throttles++;
		break;
	default:
		break;
	}
}

static uint64_t record_bytes(const struct transcript *transcript)
{
	const struct writer *writer = &transcript->volumes.writer;

	return transcript->earlier_record_bytes + writer->size + writer->pending.size -
	       transcript->header_bytes;
}

uint64_t transcript_room(const struct transcript *transcript)
{
	const struct writer *writer = &transcript->volumes.writer;
	uint64_t limit = transcript->session->settings->max_size;
	uint64_t used = record_bytes(transcript);

	if (limit && used >= limit)
		return 0;
	return limit && !writer->compression ? limit - used : UINT64_MAX;
}

struct error *transcript_add(struct transcript *transcript, const struct buffer *chunk)
{
	struct cursor in = records_in(chunk);
	uint64_t room = transcript_room(transcript);
	size_t size = 0;

	for (struct record record; size < room && next_record(&in, &record);) {
		count_record(transcript, &record);
		size = chunk->size - cursor_left(&in);
	}
	return writer_add(&transcript->volumes.writer, chunk->data, size);
}

static struct error *note_forks(struct transcript *transcript, struct round *round)
{
	for (size_t i = 0; round && !round->forks_noted && i < round->chunk_count; i++)
		TRY(twins_note_forks(&transcript->twins, &round->chunks[i]));
	if (round)
		round->forks_noted = true;
	return NULL;
}

struct error *transcript_refine(struct transcript *transcript, struct chains *chains,
				struct round *round, struct round *next)
{
	if (transcript->session->has_late_threads) {
		TRY(note_forks(transcript, round));
		TRY(note_forks(transcript, next));
		for (size_t i = 0; i < round->chunk_count; i++)
			TRY(twins_remove(&transcript->twins, transcript->session,
					 &round->chunks[i]));
	}
	return chains->pool ? chains_unwind(chains, round) : NULL;
}

struct error *transcript_add_round(struct transcript *transcript, struct round *round,
				   const struct round *next)
{
	hurry(transcript, (next ? next : round)->drained_at);
	round->written = true;
	for (size_t i = 0; i < round->chunk_count; i++)
		TRY(transcript_add(transcript, &round->chunks[i]));
	return NULL;
}

struct error *transcript_next_file(struct transcript *transcript, struct finished_volume **finished)
{
	TRY(writer_flush(&transcript->volumes.writer));
	transcript->earlier_record_bytes = record_bytes(transcript);
	TRY(volumes_finish(&transcript->volumes));
	TRY(volumes_next(&transcript->volumes, finished));
	note_header(transcript);
	return NULL;
}

struct error *transcript_resume(struct transcript *transcript, const struct buffer *history)
{
	struct writer *writer = &transcript->volumes.writer;
	SCOPED(buffer) mark = { 0 };

	hurry(transcript, monotonic_now());
	TRY(writer_add(writer, history->data, history->size));
	/* Waits go on where those of the last file end. */
	if (transcript->watched_until) {
		switches_mark(transcript->session, transcript->watched_until, true, &mark);
		cover_time(&transcript->volumes, transcript->watched_until);
		TRY(writer_take(writer, &mark));
	}
	transcript->repeated_bytes = writer->size;
	return transcript_end_state(transcript);
}
