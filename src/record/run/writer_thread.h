/*
 * The thread that turns rounds into a file. Whatever is slow happens here (the disk, opening
 * binaries, unwinding, /proc), so that the thread that drains the rings never waits for it.
 */
#pragma once

#include <stdatomic.h>

#include "record/output/embed_thread.h"
#include "record/run/early_writer.h"
#include "record/unwind/sleepers.h"

struct writer_thread {
	struct rounds rounds;
	atomic_bool wants_end; /* it has failed, or --max-size is reached */
	atomic_uint switches_due; /* rounds that end a file, sent and not yet acted on */
	atomic_bool saw_sideband; /* programs are being started; cleared by whoever reads it */

	/* The rest belongs to its thread, from writer_thread_start to writer_thread_join. */
	const struct session *session;
	struct record_output output;
	struct sideband_tracker sideband;
	struct chains chains;
	struct early_writer early_writer;
	struct embed_thread embed_thread;
	struct sleepers sleepers; /* not written yet */
	struct notes notes;
	struct error *error;
	bool switch_asked; /* by a round that has been written */
	bool is_full, expects_kernel, running;
	pthread_t thread;
};

/* Also creates the file, not yet under its name. */
MUST_USE struct error *writer_thread_init(struct writer_thread *writer_thread,
					  const struct session *session);
MUST_USE struct error *writer_thread_start(struct writer_thread *writer_thread);
/* Files that have been asked for, and are not finished and named yet. From any thread. */
unsigned writer_thread_files_due(struct writer_thread *writer_thread);
/* These close the rounds, and wait until all are written. */
bool writer_thread_ends_within(struct writer_thread *writer_thread, time_t seconds);
MUST_USE struct error *writer_thread_join(struct writer_thread *writer_thread);
/* To the current file, once it is finished. */
void writer_thread_add_names(struct writer_thread *writer_thread, struct notes *notes);
void writer_thread_release(struct writer_thread *writer_thread);
