#include "record/run/early_writer.h"

/* Most readings of /proc end sooner, and then no file has to be opened twice. */
#define UNWINDING_DELAY (50 * NS_PER_MS)
/* A process with more maps than can be read in this time has its first stacks marked as cut. */
#define LONGEST_LISTING (100 * NS_PER_MS)

/* *described becomes the records for the processes that are new in the round. */
static struct error *follow_round(struct stand_in *stand_in, const struct round *round,
				  struct buffer *described)
{
	const struct session *session = stand_in->transcript->session;

	if (!stand_in->chains.pool) {
		TRY(ledger_init(&stand_in->ledger, session));
		TRY(chains_init(&stand_in->chains, session, stand_in->ledger.tracker.timeline));
		TRY(newcomers_init(&stand_in->newcomers, session, LONGEST_LISTING,
				   &stand_in->unsaid));
	}
	TRY(newcomers_describe(&stand_in->newcomers, round->chunks, round->chunk_count, described));
	TRY(ledger_take_existing(&stand_in->ledger, described));
	return ledger_take_round(&stand_in->ledger, round);
}

/* No marker follows: that would let readers resolve samples whose mappings are yet to come. */
static struct error *write_ahead(struct stand_in *stand_in, struct round *round,
				 const struct round *next, struct buffer *described)
{
	pthread_mutex_lock(&stand_in->pen);

	struct error *error =
		round ? transcript_add_round(stand_in->transcript, round, next) : NULL;
	if (!error)
		error = transcript_add_state(stand_in->transcript, described);
	pthread_mutex_unlock(&stand_in->pen);
	return error;
}

/* `held` is NULL at first. */
static struct error *step(struct stand_in *stand_in, struct round *held, struct round *next)
{
	SCOPED(buffer) described = { 0 };

	if (plan_unwinds(&stand_in->transcript->session->plan))
		TRY(follow_round(stand_in, next, &described));
	if (held)
		TRY(transcript_refine(stand_in->transcript, &stand_in->chains, held, next));
	TRY(write_ahead(stand_in, held, next, &described));
	if (held && stand_in->chains.pool)
		rounds_shrink(stand_in->rounds, held);
	return NULL;
}

static void *run(void *argument)
{
	struct stand_in *stand_in = argument;
	struct round *held = NULL, *next;

	if (plan_unwinds(&stand_in->transcript->session->plan))
		rounds_pause_peeking(stand_in->rounds, UNWINDING_DELAY);
	while (!stand_in->error && (next = rounds_peek(stand_in->rounds, held))) {
		stand_in->error = step(stand_in, held, next);
		held = next;
	}
	return NULL;
}

void stand_in_call(struct stand_in *stand_in, struct rounds *rounds, struct transcript *transcript)
{
	*stand_in = (struct stand_in){ rounds, transcript, PTHREAD_MUTEX_INITIALIZER };
	/* A command has no processes yet to be read. */
	if (transcript->session->target.kind != TARGET_COMMAND)
		stand_in->running = !thread_start(&stand_in->thread, run, stand_in);
}

struct error *stand_in_add_state(struct stand_in *stand_in, struct buffer *records)
{
	return write_ahead(stand_in, NULL, NULL, records);
}

struct error *stand_in_dismiss(struct stand_in *stand_in)
{
	if (!stand_in->running)
		return NULL;
	rounds_stop_peeking(stand_in->rounds);
	pthread_join(stand_in->thread, NULL);
	stand_in->running = false;
	chains_count_ends(&stand_in->chains, stand_in->transcript->outcome.stack_ends);
	newcomers_release(&stand_in->newcomers);
	chains_release(&stand_in->chains);
	ledger_release(&stand_in->ledger);
	notes_release(&stand_in->unsaid);
	return TAKE(stand_in->error);
}
