#include "record/run/early_writer.h"

/* Most readings of /proc end sooner, and then no file has to be opened twice. */
#define UNWINDING_DELAY (50 * NS_PER_MS)
/* A process with more maps than can be read in this time has its first stacks marked as cut. */
#define LONGEST_LISTING (100 * NS_PER_MS)

/* *synthesized becomes the records for the processes that are new in the round. */
static MUST_USE struct error *track_round(struct early_writer *early, const struct round *round,
					  struct buffer *synthesized)
{
	const struct session *session = early->output->session;

	if (!early->unwinder.pool) {
		TRY(sideband_tracker_init(&early->sideband, session));
		TRY(round_unwinder_init(&early->unwinder, session, early->sideband.tracker.maps));
		TRY(lazy_synthesis_init(&early->synthesis, session, LONGEST_LISTING,
					&early->dropped_notes));
	}
	TRY(lazy_synthesis_run(&early->synthesis, round->chunks, round->chunk_count, synthesized));
	TRY(sideband_tracker_apply(&early->sideband, synthesized));
	return sideband_tracker_take_round(&early->sideband, round->chunks, round->chunk_count);
}

/*
 * Writes `held`, which is NULL at first. No round marker follows it: that would let readers resolve
 * samples whose mappings are yet to come.
 */
static MUST_USE struct error *advance(struct early_writer *early, struct round *held,
				      struct round *next)
{
	SCOPED(buffer) synthesized = { 0 };

	if (early->output->session->plan.unwinds)
		TRY(track_round(early, next, &synthesized));
	if (held) {
		TRY(record_output_filter(early->output, early->sideband.tracker.maps,
					 &early->unwinder, held, next));
		TRY(record_output_add_round(early->output, held, next));
	}
	TRY(record_output_add_state(early->output, &synthesized));
	if (held && early->unwinder.pool)
		rounds_shrink(early->rounds, held);
	return NULL;
}

static void *run(void *argument)
{
	struct early_writer *early = argument;

	if (early->output->session->plan.unwinds)
		rounds_pause_peeking(early->rounds, UNWINDING_DELAY);
	for (struct round *held = NULL, *next; (next = rounds_peek(early->rounds, held));
	     held = next)
		TRY(advance(early, held, next));
	return NULL;
}

void early_writer_start(struct early_writer *early)
{
	/* A command has no processes yet to be read. */
	if (early->output->session->target.kind != TARGET_COMMAND)
		error_free(thread_spawn(&early->thread, run, early));
}

struct error *early_writer_stop(struct early_writer *early)
{
	rounds_stop_peeking(early->rounds);

	struct error *error = thread_join(&early->thread);
	round_unwinder_count_ends(&early->unwinder, early->output->outcome.stack_ends);
	round_unwinder_count_python(&early->unwinder, &early->output->outcome.python);
	lazy_synthesis_release(&early->synthesis);
	round_unwinder_release(&early->unwinder);
	sideband_tracker_release(&early->sideband);
	notes_release(&early->dropped_notes);
	return error;
}
