/*
 * While the scribe first reads /proc, this thread writes the rounds that come, so that a kill does
 * not lose them. The scribe's ledger gets them afterwards, in their turn. To unwind meanwhile, it
 * reads the maps of just the processes that it meets, into a ledger of its own.
 */
#pragma once

#include "record/output/output.h"
#include "record/sideband/synthesize_lazy.h"
#include "record/sideband/tracker.h"

struct stand_in {
	struct rounds *rounds;
	struct transcript *transcript;
	pthread_mutex_t pen; /* for the transcript */
	bool running;
	pthread_t thread;

	/* These belong to its thread. */
	struct ledger ledger;
	struct chains chains;
	struct newcomers newcomers;
	struct notes unsaid; /* the scribe will meet the same */
	struct error *error;
};

/* Nobody may receive a round until it is dismissed. If no thread is to be had, the rounds wait. */
void stand_in_call(struct stand_in *stand_in, struct rounds *rounds, struct transcript *transcript);
/* transcript_add_state, for the scribe. */
struct error *stand_in_add_state(struct stand_in *stand_in, struct buffer *records);
struct error *stand_in_dismiss(struct stand_in *stand_in);
