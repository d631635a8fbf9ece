#include "record/run/early_writer.h"

/* Most readings of /proc end sooner, and then no file has to be opened twice. */
#define UNWINDING_DELAY (50 * NS_PER_MS)
/* A process with more maps than can be read in this time has its first stacks marked as cut. */
#define LONGEST_LISTING (100 * NS_PER_MS)

/* *described becomes the records for the processes that are new in the round. */
static MUST_USE struct error *follow_round(struct early_writer *early_writer,
					   const struct round *round, struct buffer *described)
{
	const struct session *session = early_writer->output->session;

	if (!early_writer->chains.pool) {
		TRY(sideband_tracker_init(&early_writer->sideband, session));
		TRY(chains_init(&early_writer->chains, session,
				early_writer->sideband.tracker.maps));
		TRY(lazy_synthesis_init(&early_writer->lazy_synthesis, session, LONGEST_LISTING,
					&early_writer->unsaid));
	}
	TRY(lazy_synthesis_describe(&early_writer->lazy_synthesis, round->chunks,
				    round->chunk_count, described));
	TRY(sideband_tracker_take_existing(&early_writer->sideband, described));
	return sideband_tracker_take_round(&early_writer->sideband, round);
}

/* No marker follows: that would let readers resolve samples whose mappings are yet to come. */
static MUST_USE struct error *write_ahead(struct early_writer *early_writer, struct round *round,
					  const struct round *next, struct buffer *described)
{
	pthread_mutex_lock(&early_writer->pen);

	struct error *error =
		round ? record_output_add_round(early_writer->output, round, next) : NULL;
	if (!error)
		error = record_output_add_state(early_writer->output, described);
	pthread_mutex_unlock(&early_writer->pen);
	return error;
}

/* `held` is NULL at first. */
static MUST_USE struct error *step(struct early_writer *early_writer, struct round *held,
				   struct round *next)
{
	SCOPED(buffer) described = { 0 };

	if (plan_unwinds(&early_writer->output->session->plan))
		TRY(follow_round(early_writer, next, &described));
	if (held)
		TRY(record_output_refine(early_writer->output, &early_writer->chains, held, next));
	TRY(write_ahead(early_writer, held, next, &described));
	if (held && early_writer->chains.pool)
		rounds_shrink(early_writer->rounds, held);
	return NULL;
}

static void *run(void *argument)
{
	struct early_writer *early_writer = argument;
	struct round *held = NULL, *next;

	if (plan_unwinds(&early_writer->output->session->plan))
		rounds_pause_peeking(early_writer->rounds, UNWINDING_DELAY);
	while (!early_writer->error && (next = rounds_peek(early_writer->rounds, held))) {
		early_writer->error = step(early_writer, held, next);
		held = next;
	}
	return NULL;
}

void early_writer_start(struct early_writer *early_writer, struct rounds *rounds,
			struct record_output *output)
{
	*early_writer = (struct early_writer){ .rounds = rounds,
					       .output = output,
					       .pen = PTHREAD_MUTEX_INITIALIZER };
	/* A command has no processes yet to be read. */
	if (output->session->target.kind != TARGET_COMMAND)
		early_writer->running = !thread_start(&early_writer->thread, run, early_writer);
}

struct error *early_writer_add_state(struct early_writer *early_writer, struct buffer *records)
{
	return write_ahead(early_writer, NULL, NULL, records);
}

struct error *early_writer_stop(struct early_writer *early_writer)
{
	if (!early_writer->running)
		return NULL;
	rounds_stop_peeking(early_writer->rounds);
	pthread_join(early_writer->thread, NULL);
	early_writer->running = false;
	chains_count_ends(&early_writer->chains, early_writer->output->outcome.stack_ends);
	lazy_synthesis_release(&early_writer->lazy_synthesis);
	chains_release(&early_writer->chains);
	sideband_tracker_release(&early_writer->sideband);
	notes_release(&early_writer->unsaid);
	return TAKE(early_writer->error);
}
