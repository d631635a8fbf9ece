#include "record/draft.h"

/* A process with more maps than can be read in this time has its first stacks marked as cut. */
#define LONGEST_LISTING (100 * NS_PER_MS)

struct error *draft_init(struct draft *draft, const struct session *session, unsigned workers)
{
	TRY(ledger_init(&draft->ledger, session));
	TRY(chains_init(&draft->chains, session, draft->ledger.tracker.timeline, workers));
	return newcomers_init(&draft->newcomers, session, LONGEST_LISTING, &draft->unsaid);
}

struct error *draft_take_round(struct draft *draft, const struct round *round,
			       struct buffer *described)
{
	TRY(newcomers_describe(&draft->newcomers, round->chunks, round->chunk_count, described));
	TRY(ledger_take_existing(&draft->ledger, described));
	return ledger_take_round(&draft->ledger, round);
}

void draft_release(struct draft *draft)
{
	newcomers_release(&draft->newcomers);
	chains_release(&draft->chains);
	ledger_release(&draft->ledger);
	notes_release(&draft->unsaid);
}
