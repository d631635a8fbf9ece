/*
 * With --switch-output, the thread that embeds symbols in finished files. That can take seconds, in
 * which samples must go on reaching the next file, so it follows the processes in a sideband
 * tracker of its own. The writer thread owns the struct, and makes the calls.
 */
#pragma once

#include <stdatomic.h>

#include "record/output/file_series.h"
#include "record/sideband/tracker.h"

/* A zeroed one is idle. */
struct embed_thread {
	struct rounds rounds;
	atomic_uint files_due; /* handed over, and still without their symbols; any thread may read
				  it */

	/* These belong to its thread, until embed_thread_join. */
	struct sideband_tracker sideband;
	struct notes notes;

	uint64_t added_bytes;
	struct thread_handle thread;
};

MUST_USE struct error *embed_thread_start(struct embed_thread *embedder,
					  const struct session *session);
/*
 * Takes the records that another sideband tracker has applied, and empties the buffer. `finished`
 * may be NULL; it needs no later record, and is taken in any case.
 */
MUST_USE struct error *embed_thread_hand_over(struct embed_thread *embedder, struct buffer *applied,
					      struct finished_file *finished);
/* Waits until all files have their symbols. */
MUST_USE struct error *embed_thread_join(struct embed_thread *embedder);
void embed_thread_release(struct embed_thread *embedder);
