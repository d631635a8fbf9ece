/*
 * While the writer thread first reads /proc, this thread writes the rounds that come, so that a
 * kill does not lose them. The writer thread's sideband tracker gets them afterwards, in their
 * turn. To unwind meanwhile, it reads the maps of just the processes that it meets, into a sideband
 * tracker of its own.
 */
#pragma once

#include "record/output/output.h"
#include "record/sideband/synthesize_lazy.h"
#include "record/sideband/tracker.h"

struct early_writer {
	struct rounds *rounds;
	struct record_output *output;
	pthread_mutex_t pen; /* for the output */
	bool running;
	pthread_t thread;

	/* These belong to its thread. */
	struct sideband_tracker sideband;
	struct chains chains;
	struct lazy_synthesis lazy_synthesis;
	struct notes unsaid; /* the writer thread will meet the same */
	struct error *error;
};

/* Nobody may receive a round until it is dismissed. If no thread is to be had, the rounds wait. */
void early_writer_start(struct early_writer *early_writer, struct rounds *rounds,
			struct record_output *output);
/* record_output_add_state, for the writer thread. */
MUST_USE struct error *early_writer_add_state(struct early_writer *early_writer,
					      struct buffer *records);
MUST_USE struct error *early_writer_stop(struct early_writer *early_writer);
