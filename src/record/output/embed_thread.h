/*
 * With --switch-output, the thread that gives finished files their names. That can take seconds, in
 * which samples must go on reaching the next file. So it follows the processes in a ledger of its
 * own.
 */
#pragma once

#include <stdatomic.h>

#include "record/output/file_series.h"
#include "record/sideband/tracker.h"

/* A zeroed one is idle. */
struct namer {
	struct rounds rounds;
	atomic_uint files_due; /* handed over, and not yet named */

	/* These belong to its thread, until namer_join. */
	struct ledger ledger;
	struct notes notes;
	struct error *error;
	uint64_t added_bytes;
	bool running;
	pthread_t thread;
};

struct error *namer_start(struct namer *namer, const struct session *session);
/*
 * Takes the records that another ledger has applied, and empties the buffer. `finished` may be
 * NULL; it needs no later record, and is taken in any case.
 */
struct error *namer_hand_over(struct namer *namer, struct buffer *applied,
			      struct finished_volume *finished);
/* Waits until all files have their names. */
struct error *namer_join(struct namer *namer);
void namer_release(struct namer *namer);
