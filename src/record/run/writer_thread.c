#include "record/run/writer_thread.h"

#include <stdio.h>
#include <sys/prctl.h>

#include "record/output/embed_symbols.h"
#include "record/sideband/history.h"
#include "record/sideband/synthesize.h"

enum { MOST_UNNAMED_FILES = 64 };

static bool has_namer(const struct scribe *scribe)
{
	return rotation_wanted(&scribe->session->settings->rotation);
}

struct error *scribe_init(struct scribe *scribe, const struct session *session)
{
	scribe->session = session;
	rounds_init(&scribe->rounds, session->rings.all.count);
	TRY(ledger_init(&scribe->ledger, session));
	if (has_namer(scribe)) {
		scribe->ledger.keeps_history = true;
		scribe->ledger.tracks = plan_unwinds(&session->plan);
	}
	if (plan_unwinds(&session->plan))
		TRY(chains_init(&scribe->chains, session, scribe->ledger.tracker.timeline));
	return transcript_open(&scribe->transcript, session);
}

void scribe_release(struct scribe *scribe)
{
	error_free(scribe_join(scribe));
	namer_release(&scribe->namer);
	buffer_release(&scribe->sleepers.samples);
	chains_release(&scribe->chains);
	ledger_release(&scribe->ledger);
	transcript_release(&scribe->transcript);
	rounds_release(&scribe->rounds);
	notes_release(&scribe->notes);
}

static struct error *take_existing(void *context, struct buffer *records)
{
	struct scribe *scribe = context;

	TRY_ALLOC(!records->failed);
	TRY(ledger_take_existing(&scribe->ledger, records));
	return stand_in_add_state(&scribe->stand_in, records);
}

/* Any sooner, they would tell readers that all rounds up to their time have come. */
static struct error *write_sleepers(struct scribe *scribe, bool last_chance)
{
	struct sleepers *sleepers = &scribe->sleepers;

	if (!sleepers->samples.size ||
	    (!last_chance && scribe->transcript.volumes.last_sample < sleepers->newest))
		return NULL;
	TRY(transcript_add(&scribe->transcript, &sleepers->samples));
	buffer_release(&sleepers->samples);
	return writer_flush(&scribe->transcript.volumes.writer);
}

static struct error *write_round(struct scribe *scribe, struct round *round, struct round *next)
{
	if (!round->size || round->written)
		return NULL;
	TRY(transcript_refine(&scribe->transcript, &scribe->chains, round, next));
	TRY(transcript_add_round(&scribe->transcript, round, next));
	/* A snapshot's samples are older than what went before, so no order can be promised. */
	if (!scribe->session->settings->overwrite)
		TRY(writer_mark(&scribe->transcript.volumes.writer, RECORD_FINISHED_ROUND));
	return writer_flush(&scribe->transcript.volumes.writer);
}

void scribe_add_names(struct scribe *scribe, struct notes *notes)
{
	const struct session *session = scribe->session;
	struct ledger *ledger = has_namer(scribe) ? &scribe->namer.ledger : &scribe->ledger;
	struct annex annex = { session->settings,
			       &scribe->transcript.volumes.writer,
			       volumes_path(&scribe->transcript.volumes),
			       &ledger->tracker,
			       session_samples(session, SAMPLE_STACK_USER),
			       session->settings->progress };

	annex_write(&annex, notes);
}

unsigned scribe_files_due(struct scribe *scribe)
{
	return atomic_load(&scribe->switches_due) + atomic_load(&scribe->namer.files_due);
}

static struct error *switch_file(struct scribe *scribe)
{
	struct ledger *ledger = &scribe->ledger;
	struct finished_volume *finished = NULL;

	scribe->switch_asked = false;
	TRY_ALLOC(!ledger->early.failed && !ledger->history.failed);
	TRY(writer_add(&scribe->transcript.volumes.writer, ledger->early.data, ledger->early.size));

	AUTO(error) *error = transcript_next_file(&scribe->transcript, &finished);
	TRY(namer_hand_over(&scribe->namer, &ledger->applied, finished));
	TRY(TAKE(error));
	TRY(history_prune(&ledger->history, ledger->settled_history));
	return transcript_resume(&scribe->transcript, &ledger->history);
}

/* What every file repeats does not count, or a small size would never let a sample in. */
static bool has_reached_size(struct scribe *scribe)
{
	uint64_t size = scribe->session->settings->rotation.size;

	return size &&
	       scribe->transcript.volumes.writer.size - scribe->transcript.repeated_bytes >= size &&
	       atomic_load(&scribe->namer.files_due) < MOST_UNNAMED_FILES;
}

/* Listing the kernel's symbols is worth doing meanwhile, unless the events would measure that. */
static void prepare_kernel_names(struct scribe *scribe)
{
	if (!scribe->transcript.saw_kernel || scribe->expects_kernel || has_namer(scribe) ||
	    scribe->session->target.kind == TARGET_CPUS)
		return;
	scribe->expects_kernel = true;
	if (!scribe->transcript.volumes.file.is_stream && !scribe->session->settings->no_symbols)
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
	scribe->is_full = !transcript_room(&scribe->transcript);
	if (!next || scribe->is_full || !(scribe->switch_asked || has_reached_size(scribe)))
		return NULL;
	return switch_file(scribe);
}

static struct error *begin(struct scribe *scribe)
{
	if (has_namer(scribe))
		TRY(namer_start(&scribe->namer, scribe->session));
	stand_in_call(&scribe->stand_in, &scribe->rounds, &scribe->transcript);

	AUTO(error) *reading =
		describe_existing(scribe->session, take_existing, scribe, &scribe->notes);
	if (!reading)
		reading = sleepers_find(scribe->session, scribe->ledger.tracker.timeline,
					&scribe->sleepers);
	TRY(stand_in_dismiss(&scribe->stand_in));
	return reading ? TAKE(reading) : transcript_end_state(&scribe->transcript);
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
