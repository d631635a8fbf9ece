#include "record/run/writer_thread.h"

#include <stdio.h>
#include <sys/prctl.h>

#include "record/output/embed_symbols.h"
#include "record/sideband/history.h"
#include "record/sideband/synthesize.h"

enum { MOST_UNNAMED_FILES = 64 };

static bool has_embed_thread(const struct writer_thread *writer_thread)
{
	return rotation_wanted(&writer_thread->session->settings->rotation);
}

struct error *writer_thread_init(struct writer_thread *writer_thread, const struct session *session)
{
	writer_thread->session = session;
	rounds_init(&writer_thread->rounds, session->rings.all.count);
	TRY(sideband_tracker_init(&writer_thread->sideband, session));
	if (has_embed_thread(writer_thread)) {
		writer_thread->sideband.keeps_history = true;
		writer_thread->sideband.tracks = plan_unwinds(&session->plan);
	}
	if (plan_unwinds(&session->plan))
		TRY(chains_init(&writer_thread->chains, session,
				writer_thread->sideband.tracker.maps));
	return record_output_open(&writer_thread->output, session);
}

void writer_thread_release(struct writer_thread *writer_thread)
{
	error_free(writer_thread_join(writer_thread));
	embed_thread_release(&writer_thread->embed_thread);
	buffer_release(&writer_thread->sleepers.samples);
	chains_release(&writer_thread->chains);
	sideband_tracker_release(&writer_thread->sideband);
	record_output_release(&writer_thread->output);
	rounds_release(&writer_thread->rounds);
	notes_release(&writer_thread->notes);
}

static MUST_USE struct error *take_existing(void *context, struct buffer *records)
{
	struct writer_thread *writer_thread = context;

	TRY_ALLOC(!records->failed);
	TRY(sideband_tracker_take_existing(&writer_thread->sideband, records));
	return early_writer_add_state(&writer_thread->early_writer, records);
}

/* Any sooner, they would tell readers that all rounds up to their time have come. */
static MUST_USE struct error *write_sleepers(struct writer_thread *writer_thread, bool last_chance)
{
	struct sleepers *sleepers = &writer_thread->sleepers;

	if (!sleepers->samples.size ||
	    (!last_chance && writer_thread->output.series.last_sample < sleepers->newest))
		return NULL;
	TRY(record_output_add(&writer_thread->output, &sleepers->samples));
	buffer_release(&sleepers->samples);
	return writer_flush(&writer_thread->output.series.writer);
}

static MUST_USE struct error *write_round(struct writer_thread *writer_thread, struct round *round,
					  struct round *next)
{
	if (!round->size || round->written)
		return NULL;
	TRY(record_output_refine(&writer_thread->output, &writer_thread->chains, round, next));
	TRY(record_output_add_round(&writer_thread->output, round, next));
	/* A snapshot's samples are older than what went before, so no order can be promised. */
	if (!writer_thread->session->settings->overwrite)
		TRY(writer_mark(&writer_thread->output.series.writer, RECORD_FINISHED_ROUND));
	return writer_flush(&writer_thread->output.series.writer);
}

void writer_thread_add_names(struct writer_thread *writer_thread, struct notes *notes)
{
	const struct session *session = writer_thread->session;
	struct sideband_tracker *sideband = has_embed_thread(writer_thread)
						    ? &writer_thread->embed_thread.sideband
						    : &writer_thread->sideband;
	struct symbol_embedding embedding = {
		.settings = session->settings,
		.writer = &writer_thread->output.series.writer,
		.path = file_series_path(&writer_thread->output.series),
		.tracker = &sideband->tracker,
		.has_stack_copies = session_samples(session, SAMPLE_STACK_USER),
		.progress = session->settings->progress
	};

	embed_symbols(&embedding, notes);
}

unsigned writer_thread_files_due(struct writer_thread *writer_thread)
{
	return atomic_load(&writer_thread->switches_due) +
	       atomic_load(&writer_thread->embed_thread.files_due);
}

static MUST_USE struct error *switch_file(struct writer_thread *writer_thread)
{
	struct sideband_tracker *sideband = &writer_thread->sideband;
	struct finished_file *finished = NULL;

	writer_thread->switch_asked = false;
	TRY_ALLOC(!sideband->early.failed && !sideband->history.failed);
	TRY(writer_add(&writer_thread->output.series.writer, sideband->early.data,
		       sideband->early.size));

	AUTO(error) *error = record_output_next_file(&writer_thread->output, &finished);
	TRY(embed_thread_hand_over(&writer_thread->embed_thread, &sideband->applied, finished));
	TRY(TAKE(error));
	TRY(history_prune(&sideband->history, sideband->settled_history));
	return record_output_resume(&writer_thread->output, &sideband->history);
}

/* What every file repeats does not count, or a small size would never let a sample in. */
static bool has_reached_size(struct writer_thread *writer_thread)
{
	uint64_t size = writer_thread->session->settings->rotation.size;

	return size &&
	       writer_thread->output.series.writer.size - writer_thread->output.repeated_bytes >=
		       size &&
	       atomic_load(&writer_thread->embed_thread.files_due) < MOST_UNNAMED_FILES;
}

/* Listing the kernel's symbols is worth doing meanwhile, unless the events would measure that. */
static void prepare_kernel_names(struct writer_thread *writer_thread)
{
	if (!writer_thread->output.saw_kernel || writer_thread->expects_kernel ||
	    has_embed_thread(writer_thread) || writer_thread->session->target.kind == TARGET_CPUS)
		return;
	writer_thread->expects_kernel = true;
	if (!writer_thread->output.series.file.is_stream &&
	    !writer_thread->session->settings->no_symbols)
		dsos_expect_kernel(writer_thread->sideband.tracker.dsos);
}

/* With `next` in hand, all that the samples of `held` depend on is known. Either may be NULL. */
static MUST_USE struct error *step(struct writer_thread *writer_thread, struct round *held,
				   struct round *next)
{
	struct sideband_tracker *sideband = &writer_thread->sideband;
	uint64_t arrivals = sideband->arrivals;

	TRY(sideband_tracker_take_round(sideband, next));
	if (sideband->arrivals != arrivals)
		atomic_store(&writer_thread->saw_sideband, true);
	if ((sideband_tracker_poll(sideband, !next) || sideband->applied.size) &&
	    has_embed_thread(writer_thread))
		TRY(embed_thread_hand_over(&writer_thread->embed_thread, &sideband->applied, NULL));
	if (!held)
		return NULL;
	TRY(write_round(writer_thread, held, next));
	TRY(write_sleepers(writer_thread, !next));
	prepare_kernel_names(writer_thread);
	writer_thread->switch_asked |= held->ends_file;
	atomic_fetch_sub(&writer_thread->switches_due, held->ends_file);
	/* A file cannot end before the sideband tracker has had all that is in it. */
	if (next && next->written)
		return NULL;
	writer_thread->is_full = !record_output_room(&writer_thread->output);
	if (!next || writer_thread->is_full ||
	    !(writer_thread->switch_asked || has_reached_size(writer_thread)))
		return NULL;
	return switch_file(writer_thread);
}

static MUST_USE struct error *begin(struct writer_thread *writer_thread)
{
	if (has_embed_thread(writer_thread))
		TRY(embed_thread_start(&writer_thread->embed_thread, writer_thread->session));
	early_writer_start(&writer_thread->early_writer, &writer_thread->rounds,
			   &writer_thread->output);

	AUTO(error) *reading = synthesize_existing(writer_thread->session, take_existing,
						   writer_thread, &writer_thread->notes);
	if (!reading)
		reading =
			sleepers_find(writer_thread->session, writer_thread->sideband.tracker.maps,
				      &writer_thread->sleepers);
	TRY(early_writer_stop(&writer_thread->early_writer));
	return reading ? TAKE(reading) : record_output_end_state(&writer_thread->output);
}

static void *run(void *argument)
{
	struct writer_thread *writer_thread = argument;
	struct round *held = NULL;
	char name[32];

	/* The threads that this one starts inherit it. */
	snprintf(name, sizeof(name), WRITING_THREAD_NAME, getpid());
	prctl(PR_SET_NAME, name);
	writer_thread->error = begin(writer_thread);
	do {
		bool ended = writer_thread->error || writer_thread->is_full;

		atomic_store(&writer_thread->wants_end, ended);

		struct round *next = rounds_receive(&writer_thread->rounds);
		if (!ended)
			writer_thread->error = step(writer_thread, held, next);
		rounds_recycle(&writer_thread->rounds, held);
		held = next;
	} while (held);

	AUTO(error) *naming = embed_thread_join(&writer_thread->embed_thread);
	vec_for_each(text, &writer_thread->embed_thread.notes.texts)
		notes_add(&writer_thread->notes, "%s", *text);
	if (!writer_thread->error)
		writer_thread->error = TAKE(naming);
	return NULL;
}

struct error *writer_thread_start(struct writer_thread *writer_thread)
{
	int code = thread_start(&writer_thread->thread, run, writer_thread);

	writer_thread->running = !code;
	return code ? error_system(code, "cannot start a thread") : NULL;
}

bool writer_thread_ends_within(struct writer_thread *writer_thread, time_t seconds)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += seconds;
	rounds_close(&writer_thread->rounds);
	if (writer_thread->running && !pthread_timedjoin_np(writer_thread->thread, NULL, &deadline))
		writer_thread->running = false;
	return !writer_thread->running;
}

struct error *writer_thread_join(struct writer_thread *writer_thread)
{
	if (writer_thread->running) {
		rounds_close(&writer_thread->rounds);
		pthread_join(writer_thread->thread, NULL);
	}
	writer_thread->running = false;
	return TAKE(writer_thread->error);
}
