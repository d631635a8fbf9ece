#include "record/run/writer_thread.h"

#include <stdio.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/text.h"
#include "os/priority.h"
#include "perfdata/sideband.h"
#include "record/run/early_writer.h"
#include "record/sideband/history.h"
#include "record/sideband/synthesize.h"

enum { MOST_FILES_AWAITING_SYMBOLS = 64 };

struct error *writer_thread_init(struct writer_thread *writer, const struct session *session,
				 struct record_output *output)
{
	struct sideband_tracker *sideband = &writer->sideband;

	writer->session = session;
	writer->output = output;
	writer->rotates = rotation_wanted(&session->settings->rotation);
	rounds_init(&writer->rounds, session->rings.all.count);
	arguments_init(&writer->arguments, session);
	TRY(sideband_tracker_init(sideband, session));
	/* The embed thread then has a tracker of its own, and this one serves only to unwind. */
	if (writer->rotates) {
		sideband->keeps_history = true;
		sideband->builds_maps = session->plan.unwinds;
	}
	return session->plan.unwinds
		       ? round_unwinder_init(&writer->unwinder, session, sideband->tracker.maps)
		       : NULL;
}

void writer_thread_release(struct writer_thread *writer)
{
	error_free(writer_thread_join(writer));
	embed_thread_release(&writer->embedder);
	buffer_release(&writer->sleepers.samples);
	round_unwinder_release(&writer->unwinder);
	sideband_tracker_release(&writer->sideband);
	arguments_reader_release(&writer->arguments);
	rounds_release(&writer->rounds);
	notes_release(&writer->notes);
}

/*
 * The samples of sleeping threads bear the time at which they were made up. They wait until the
 * real ones have caught up, or readers would take every round before that time for complete.
 */
static MUST_USE struct error *write_sleepers(struct writer_thread *writer, bool last_chance)
{
	struct sleepers *sleepers = &writer->sleepers;
	struct file_series *series = &writer->output->series;

	if (!sleepers->samples.size || (!last_chance && series->last_sample < sleepers->newest))
		return NULL;
	TRY(record_output_add(writer->output, &sleepers->samples));
	buffer_release(&sleepers->samples);
	return writer_flush(&series->writer);
}

static MUST_USE struct error *write_round(struct writer_thread *writer, struct round *round,
					  struct round *next)
{
	struct writer *file = &writer->output->series.writer;

	if (!round->size || round->written)
		return NULL;
	TRY(record_output_filter(writer->output, writer->sideband.tracker.maps, &writer->unwinder,
				 round, next));
	TRY(record_output_add_round(writer->output, round, next));
	/* A snapshot's samples are older than what went before, so no order can be promised. */
	if (!writer->session->settings->overwrite)
		TRY(writer_mark(file, RECORD_FINISHED_ROUND));
	return writer_flush(file);
}

static MUST_USE struct error *rotate_file(struct writer_thread *writer)
{
	struct sideband_tracker *sideband = &writer->sideband;
	struct finished_file *finished = NULL;

	writer->rotation_asked = false;
	round_unwinder_begin_file(&writer->unwinder);
	TRY_ALLOC(!sideband->ahead.failed && !sideband->history.failed);
	/* The old file's last samples may need these, although they came with the next round. */
	TRY(writer_add(&writer->output->series.writer, sideband->ahead.data, sideband->ahead.size));
	arguments_describe(&writer->arguments, &writer->output->series.payloads);
	TRY(arguments_forget_ended(&writer->arguments));

	AUTO(error) *error = record_output_next_file(writer->output, &finished);
	TRY(embed_thread_hand_over(&writer->embedder, &sideband->applied, finished));
	TRY(TAKE(error));
	TRY(history_prune(&sideband->history, sideband->settled_history));
	return record_output_resume(writer->output, &sideband->history);
}

/* What every file repeats does not count, or a small size would never let a sample in. */
static bool has_reached_size(struct writer_thread *writer)
{
	const struct record_output *output = writer->output;
	uint64_t size = writer->session->settings->rotation.size;

	return size && output->series.writer.size - output->repeated_bytes >= size &&
	       writer->embedder.files_due < MOST_FILES_AWAITING_SYMBOLS;
}

/*
 * The kernel takes as long to print its symbols as thousands of samples take to unwind. So that
 * waits until the workload is done with the CPUs, and then runs beside the reading of other files.
 */
static void prefetch_kernel_symbols(struct writer_thread *writer)
{
	if (writer->output->saw_kernel && !writer->rotates &&
	    !writer->output->series.file.is_stream && !writer->session->settings->no_symbols)
		dsos_expect_kernel(writer->sideband.tracker.dsos);
}

/* Where processes come and go, files follow. A JIT's endless mappings and threads bring none. */
static bool may_lead_to_file(const struct record *record)
{
	struct mmap_record mmap;
	struct task_record task;
	struct comm_record comm;

	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return mmap_record_read(record, &mmap) && !text_equal(mmap.path, "//anon");
	case RECORD_FORK:
	case RECORD_EXIT:
		return task_record_read(record, &task) && task.pid == task.tid;
	case RECORD_COMM:
		return comm_record_read(record, &comm) && comm.exec;
	default:
		return false;
	}
}

static bool heralds_files(const struct round *round)
{
	for (size_t i = 0; i < round->chunk_count; i++)
		chunk_for_each(record, &round->chunks[i])
			if (may_lead_to_file(&record))
				return true;
	return false;
}

/* With `next` in hand, all that the samples of `held` depend on is known. Either may be NULL. */
static MUST_USE struct error *advance(struct writer_thread *writer, struct round *held,
				      struct round *next)
{
	struct sideband_tracker *sideband = &writer->sideband;
	uint64_t arrivals = sideband->arrivals;

	TRY(arguments_take_round(&writer->arguments, next));
	TRY(sideband_tracker_take_round(sideband, next ? next->chunks : NULL,
					next ? next->chunk_count : 0));

	bool has_sideband = next && sideband->arrivals != arrivals;
	if (has_sideband && heralds_files(next))
		writer->saw_sideband = true;
	if (has_sideband || (next && runtimes_need_samples(writer->runtimes)))
		TRY(runtimes_follow(writer->runtimes, next->chunks, next->chunk_count));
	if ((sideband_tracker_poll(sideband, !next) || sideband->applied.size) && writer->rotates)
		TRY(embed_thread_hand_over(&writer->embedder, &sideband->applied, NULL));
	if (!held)
		return NULL;
	TRY(write_round(writer, held, next));
	TRY(write_sleepers(writer, !next));
	if (!next)
		prefetch_kernel_symbols(writer);
	writer->rotation_asked |= held->ends_file;
	writer->rotations_due -= held->ends_file;
	/* The file cannot end before the tracker has seen all that the early writer put in it. */
	if (next && next->written)
		return NULL;
	writer->is_full = !record_output_room(writer->output);
	if (!next || writer->is_full || !(writer->rotation_asked || has_reached_size(writer)))
		return NULL;
	return rotate_file(writer);
}

static MUST_USE struct error *take_existing(void *context, struct buffer *records)
{
	struct writer_thread *writer = context;

	TRY_ALLOC(!records->failed);
	TRY(arguments_take_existing(&writer->arguments, records));
	TRY(sideband_tracker_apply(&writer->sideband, records));
	TRY(runtimes_follow(writer->runtimes, records, 1));
	return record_output_add_state(writer->output, records);
}

/* Writes what was there before the recording began, as /proc tells it. */
static MUST_USE struct error *write_initial_state(struct writer_thread *writer)
{
	const struct session *session = writer->session;
	struct early_writer early = { .rounds = &writer->rounds, .output = writer->output };

	if (writer->rotates)
		TRY(embed_thread_start(&writer->embedder, session));
	early_writer_start(&early);

	AUTO(error) *reading = synthesize_existing(session, take_existing, writer, &writer->notes);
	if (!reading)
		reading = sleepers_find(session, writer->sideband.tracker.maps, &writer->sleepers);
	TRY(early_writer_stop(&early));
	return reading ? TAKE(reading) : record_output_end_state(writer->output);
}

/* After a failure it goes on taking rounds and drops them, so that the queue does not grow. */
static void *run(void *argument)
{
	struct writer_thread *writer = argument;
	struct round *held = NULL;
	char name[32];

	/* The threads that this one starts inherit the name. */
	snprintf(name, sizeof(name), WRITING_THREAD_NAME, getpid());
	prctl(PR_SET_NAME, name);
	writer->error = write_initial_state(writer);
	if (session_copies_at_switches(writer->session))
		priority_raise(10);
	do {
		writer->wants_end = writer->error || writer->is_full;

		struct round *next = rounds_receive(&writer->rounds);
		if (!writer->wants_end)
			writer->error = advance(writer, held, next);
		rounds_recycle(&writer->rounds, held);
		held = next;
	} while (held);

	AUTO(error) *embedding = embed_thread_join(&writer->embedder);
	notes_add_all(&writer->notes, &writer->embedder.notes);
	writer->error = writer->error ?: TAKE(embedding);
	return NULL;
}

struct error *writer_thread_start(struct writer_thread *writer)
{
	return thread_spawn(&writer->thread, run, writer);
}

bool writer_thread_ends_within(struct writer_thread *writer, uint64_t nanoseconds)
{
	struct timespec deadline = timespec_of(clock_now(CLOCK_REALTIME) + nanoseconds);

	assert(writer->thread.running);
	rounds_close(&writer->rounds);
	writer->thread.running = pthread_timedjoin_np(writer->thread.id, NULL, &deadline) != 0;
	return !writer->thread.running;
}

struct error *writer_thread_join(struct writer_thread *writer)
{
	if (writer->thread.running)
		rounds_close(&writer->rounds);
	return thread_join(&writer->thread) ?: TAKE(writer->error);
}
