#include "record/output/output.h"

#include "abi/off_cpu.h"
#include "base/clock.h"
#include "record/session/off_cpu.h"

/* A kill may cost 250 ms. Records wait up to 100 in the rings, and a frame may take longer. */
#define TIME_TO_COMPRESS (60 * NS_PER_MS)

/* For records that could have been written at `ready`. Under --overwrite, none wait behind them. */
static void set_compression_deadline(struct record_output *output, uint64_t ready)
{
	if (!output->session->settings->overwrite)
		writer_hurry(&output->series.writer, ready + TIME_TO_COMPRESS);
}

struct error *record_output_open(struct record_output *output, const struct session *session)
{
	output->session = output->outcome.session = session;
	pthread_mutex_init(&output->lock, NULL);
	output->awaits_branches = session_samples(session, SAMPLE_BRANCH_STACK);
	TRY(file_series_open(&output->series, session));
	output->header_bytes = output->repeated_bytes = output->series.writer.size;
	return cpu_meter_init(&output->meter, session);
}

void record_output_release(struct record_output *output)
{
	dedup_release(&output->dedup);
	probe_steps_release(&output->steps);
	cpu_meter_release(&output->meter);
	file_series_release(&output->series);
}

/* Counts what was written since the file had `start` bytes as something that every file repeats. */
static MUST_USE struct error *flush_state(struct record_output *output, uint64_t start)
{
	struct writer *writer = &output->series.writer;

	TRY(writer_flush(writer));
	output->repeated_bytes += writer->size - start;
	return NULL;
}

/* The samples that the early writer has written have no names without these. */
struct error *record_output_add_state(struct record_output *output, struct buffer *records)
{
	HOLD_LOCK(&output->lock);
	struct writer *writer = &output->series.writer;
	uint64_t before = writer->size;

	set_compression_deadline(output, monotonic_now());
	TRY(writer_take(writer, records));
	return flush_state(output, before);
}

/* The marker also keeps the data from being empty, which perf takes for an unfinished file. */
struct error *record_output_end_state(struct record_output *output)
{
	struct writer *writer = &output->series.writer;
	uint64_t before = writer->size;

	TRY(writer_mark(writer, RECORD_FINISHED_INIT));
	return flush_state(output, before);
}

static bool has_branches(const struct session *session, const struct record *record)
{
	size_t event = session_event_of(session, record);
	struct sample_layout layout;
	struct sample_tail tail;

	sample_layout_init(&layout, &session->written.items[event].attr);
	return sample_read_tail(&layout, record, &tail) && cursor_left(&tail.branches);
}

static void count_sample(struct record_output *output, const struct record *record)
{
	struct cursor body = record->body;

	cursor_skip(&body, output->session->layouts.items[0].time);
	file_series_note_time(&output->series, cursor_u64(&body));
	output->outcome.samples++;
	if (output->awaits_branches)
		output->awaits_branches = !has_branches(output->session, record);
	output->saw_kernel |= record_mode(record) == MODE_KERNEL;
}

/* With --off-cpu the marks, too, widen the file's times: waits reach beyond the samples. */
static void count_switch(struct record_output *output, const struct record *record)
{
	const struct session *session = output->session;
	struct sample where;

	if (!session->settings->sampling.off_cpu ||
	    !sample_read_trailer(&session->layouts.items[session->plan.switch_event], record,
				 &where) ||
	    where.tid != WATCH_MARK_TID || !where.time)
		return;
	file_series_note_time(&output->series, where.time);
	output->watched_until = record->misc & MISC_SWITCH_OUT ? 0 : where.time;
}

static uint64_t record_bytes(const struct record_output *output)
{
	const struct writer *writer = &output->series.writer;

	return output->earlier_record_bytes + writer->size + writer->pending.size -
	       output->header_bytes;
}

uint64_t record_output_room(const struct record_output *output)
{
	const struct writer *writer = &output->series.writer;
	uint64_t limit = output->session->settings->max_size;
	uint64_t used = record_bytes(output);

	if (limit && used >= limit)
		return 0;
	return limit && !writer->compression ? limit - used : UINT64_MAX;
}

struct error *record_output_add(struct record_output *output, const struct buffer *chunk)
{
	struct cursor in = records_in(chunk);
	uint64_t room = record_output_room(output);
	size_t size = 0;

	for (struct record record; size < room && next_record(&in, &record);) {
		if (record.type == RECORD_SAMPLE)
			count_sample(output, &record);
		else if (record.type == RECORD_SWITCH)
			count_switch(output, &record);
		else
			outcome_count_loss(&output->outcome, &record);
		size = chunk->size - cursor_left(&in);
	}
	return writer_add(&output->series.writer, chunk->data, size);
}

static MUST_USE struct error *note_forks(struct record_output *output, struct round *round)
{
	if (!round || round->forks_noted)
		return NULL;
	round->forks_noted = true;
	return dedup_note_forks(&output->dedup, round->chunks, round->chunk_count);
}

struct error *record_output_filter(struct record_output *output, const struct map_history *maps,
				   struct round_unwinder *unwinder, struct round *round,
				   struct round *next)
{
	TRY(probe_steps_mend(&output->steps, output->session, maps, round->chunks,
			     next ? next->chunks : NULL));
	/* First, since a duplicate too may have brought parts of a stack that later samples need.
	 */
	if (unwinder->pool)
		TRY(round_unwinder_run(unwinder, round->chunks));
	if (!output->session->has_late_threads)
		return NULL;
	TRY(note_forks(output, round));
	TRY(note_forks(output, next));
	return dedup_remove(&output->dedup, output->session, round->chunks);
}

struct error *record_output_add_round(struct record_output *output, struct round *round,
				      const struct round *next)
{
	HOLD_LOCK(&output->lock);
	set_compression_deadline(output, (next ? next : round)->drained_at);
	round->written = true;
	for (size_t i = 0; i < round->chunk_count; i++)
		TRY(record_output_add(output, &round->chunks[i]));
	if (output->outcome.samples)
		output_file_confirm(&output->series.file);
	return NULL;
}

struct error *record_output_finish(struct record_output *output)
{
	cpu_meter_take(&output->meter, &output->series.payloads);
	return file_series_finish(&output->series);
}

void record_output_count_file(struct record_output *output)
{
	const struct writer *writer = &output->series.writer;

	output->outcome.files++;
	output->outcome.bytes += writer->size;
	output->outcome.plain_bytes += writer->plain_bytes;
	output->outcome.hurried_bytes += writer->hurried_bytes;
}

struct error *record_output_next_file(struct record_output *output, struct finished_file **finished)
{
	TRY(writer_flush(&output->series.writer));
	output->earlier_record_bytes = record_bytes(output);
	TRY(record_output_finish(output));
	record_output_count_file(output);
	TRY(file_series_next(&output->series, finished));
	output->header_bytes = output->repeated_bytes = output->series.writer.size;
	return NULL;
}

struct error *record_output_resume(struct record_output *output, const struct buffer *history)
{
	struct writer *writer = &output->series.writer;
	SCOPED(buffer) mark = { 0 };

	set_compression_deadline(output, monotonic_now());
	TRY(writer_add(writer, history->data, history->size));
	/* Waits go on where those of the last file end. */
	if (output->watched_until) {
		off_cpu_mark(output->session, output->watched_until, true, &mark);
		file_series_note_time(&output->series, output->watched_until);
		TRY(writer_take(writer, &mark));
	}
	output->repeated_bytes = writer->size;
	return record_output_end_state(output);
}
