/*
 * Unwinds samples while the first reading of /proc is still under way. It reads the maps of just
 * the processes that it meets, into a ledger of its own.
 */
#pragma once

#include "record/chains.h"
#include "record/ledger.h"
#include "record/newcomers.h"

/* A zeroed one is unused. */
struct draft {
	struct ledger ledger;
	struct chains chains;
	struct newcomers newcomers;
	struct notes unsaid; /* the full reading will meet the same */
};

struct error *draft_init(struct draft *draft, const struct session *session, unsigned workers);
/* As ledger_take_round. *described becomes the records for the processes that are new in it. */
struct error *draft_take_round(struct draft *draft, const struct round *round,
			       struct buffer *described);
void draft_release(struct draft *draft);
