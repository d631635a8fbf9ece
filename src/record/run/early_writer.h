/*
 * Reading /proc at attach can take seconds, and the writer thread is busy with it. Meanwhile this
 * thread writes the rounds that come, so that a kill loses no more than usual. It leaves them in
 * the queue, marked as written, for the writer thread's sideband tracker. To unwind, it reads the
 * maps of just the processes that it meets, into a tracker of its own.
 *
 * The writer thread owns the struct. From start to stop it receives no round, and uses the output
 * only through record_output_add_state.
 */
#pragma once

#include "base/thread.h"
#include "record/output/output.h"
#include "record/sideband/synthesize_lazy.h"
#include "record/sideband/tracker.h"

/* Set `rounds` and `output`; the other fields start as zero, and belong to its thread. */
struct early_writer {
	struct rounds *rounds;
	struct record_output *output;

	struct sideband_tracker sideband;
	struct round_unwinder unwinder;
	struct lazy_synthesis synthesis;
	struct notes dropped_notes; /* the writer thread will find the same */
	struct thread_handle thread;
};

/* If no thread can be started, the rounds just wait. */
void early_writer_start(struct early_writer *early);
/* Also releases it. */
MUST_USE struct error *early_writer_stop(struct early_writer *early);
