/*
 * The thread that turns rounds into a file. Whatever is slow happens here (the disk, opening
 * binaries, unwinding, /proc), so that the thread that drains the rings never waits for it.
 */
#pragma once

#include <stdatomic.h>

#include "record/output/embed_thread.h"
#include "record/run/early_writer.h"
#include "record/unwind/sleepers.h"

struct scribe {
	struct rounds rounds;
	atomic_bool wants_end; /* it has failed, or --max-size is reached */
	atomic_uint switches_due; /* rounds that end a file, sent and not yet acted on */
	atomic_bool saw_sideband; /* programs are being started; cleared by whoever reads it */

	/* The rest belongs to its thread, from scribe_start to scribe_join. */
	const struct session *session;
	struct transcript transcript;
	struct ledger ledger;
	struct chains chains;
	struct stand_in stand_in;
	struct namer namer;
	struct sleepers sleepers; /* not written yet */
	struct notes notes;
	struct error *error;
	bool switch_asked; /* by a round that has been written */
	bool is_full, expects_kernel, running;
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
