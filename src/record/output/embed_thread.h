/*
 * With --switch-output, the thread that gives finished files their names. That can take seconds, in
 * which samples must go on reaching the next file. So it follows the processes in a sideband
 * tracker of its own.
 */
#pragma once

#include <stdatomic.h>

#include "record/output/file_series.h"
#include "record/sideband/tracker.h"

/* A zeroed one is idle. */
struct embed_thread {
	struct rounds rounds;
	atomic_uint files_due; /* handed over, and not yet named */

	/* These belong to its thread, until embed_thread_join. */
	struct sideband_tracker sideband;
	struct notes notes;
	struct error *error;
	uint64_t added_bytes;
	bool running;
	pthread_t thread;
};

MUST_USE struct error *embed_thread_start(struct embed_thread *embed_thread,
					  const struct session *session);
/*
 * Takes the records that another sideband tracker has applied, and empties the buffer. `finished`
 * may be NULL; it needs no later record, and is taken in any case.
 */
MUST_USE struct error *embed_thread_hand_over(struct embed_thread *embed_thread,
					      struct buffer *applied,
					      struct finished_file *finished);
/* Waits until all files have their names. */
MUST_USE struct error *embed_thread_join(struct embed_thread *embed_thread);
void embed_thread_release(struct embed_thread *embed_thread);
