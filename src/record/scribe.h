/*
 * The thread that turns rounds into a file. Whatever is slow happens here (the disk, opening
 * binaries, unwinding, /proc), so that the thread that drains the rings never waits for it.
 */
#pragma once

#include <stdatomic.h>

#include "record/chains.h"
#include "record/draft.h"
#include "record/namer.h"
#include "record/outcome.h"
#include "record/sleepers.h"
#include "record/twins.h"

/*
 * While the scribe first reads /proc, this thread writes the rounds that come, so that a kill does
 * not lose them. The ledger gets them afterwards, in their turn.
 */
struct stand_in {
	pthread_mutex_t pen; /* for the current file */
	struct draft draft;
	struct error *error;
	bool running;
	pthread_t thread;
};

struct scribe {
	struct rounds rounds;
	atomic_bool wants_end; /* it has failed, or --max-size is reached */
	atomic_uint switches_due; /* rounds that end a file, sent and not yet acted on */
	atomic_bool saw_sideband; /* programs are being started; cleared by whoever reads it */

	/* The rest belongs to its thread, from scribe_start to scribe_join. */
	const struct session *session;
	struct volumes volumes;
	struct ledger ledger;
	struct chains chains;
	struct twins twins;
	struct stand_in stand_in;
	struct namer namer;
	struct sleepers sleepers; /* not written yet */
	struct outcome outcome;
	struct notes notes;
	struct error *error;
	uint64_t watched_until; /* with --off-cpu: the time of the last mark, if that was "on" */
	uint64_t repeated_bytes; /* at the start of the current file */
	bool awaits_branches; /* they were asked for, and no sample has had any */
	bool switch_asked; /* by a round that has been written */
	bool is_full, saw_kernel, expects_kernel, running;
	pthread_t thread;
};

/* Also creates the file, not yet under its name. */
struct error *scribe_init(struct scribe *scribe, const struct session *session);
struct error *scribe_start(struct scribe *scribe);
/* Files that have been asked for, and are not finished and named yet. From any thread. */
unsigned scribe_files_due(struct scribe *scribe);
/* These close the rounds, and wait until all are written. */
bool scribe_ends_within(struct scribe *scribe, time_t seconds);
struct error *scribe_join(struct scribe *scribe);
/* To the current file, once it is finished. */
void scribe_add_names(struct scribe *scribe, struct notes *notes);
void scribe_release(struct scribe *scribe);
