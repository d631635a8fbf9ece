/*
 * The thread that turns rounds into a file. Whatever is slow happens here (the disk, opening
 * binaries, unwinding, /proc), so that the main thread, which drains the rings, never waits for it.
 * It holds each round back until the next has come, as only then are all its mappings known.
 * The caller owns the struct, which must not move. The output and its session outlive it.
 */
#pragma once

#include "record/output/embed_thread.h"
#include "record/output/output.h"
#include "record/runtime/runtimes.h"
#include "record/sideband/arguments.h"
#include "record/unwind/sleepers.h"

struct writer_thread {
	/* Shared with the main thread. */
	struct rounds rounds;
	atomic_bool wants_end; /* it has failed, or --max-size is reached */
	atomic_uint rotations_due; /* rounds that end a file, sent and not yet written */
	atomic_bool saw_sideband; /* programs are being started; cleared by whoever reads it */

	/* The rest, and the output, are its own from writer_thread_start to writer_thread_join. */
	const struct session *session;
	struct record_output *output;
	struct runtimes *runtimes; /* the owner sets it before the start */
	struct sideband_tracker sideband;
	struct arguments_reader arguments;
	struct round_unwinder unwinder;
	struct embed_thread embedder; /* runs only with --switch-output */
	struct sleepers sleepers; /* not written yet */
	struct notes notes;
	struct error *error;
	bool rotates; /* with --switch-output */
	bool rotation_asked; /* by a round that has been written */
	bool is_full; /* by --max-size */
	struct thread_handle thread;
};

/* Release the zeroed *writer in any case. */
MUST_USE struct error *writer_thread_init(struct writer_thread *writer,
					  const struct session *session,
					  struct record_output *output);
MUST_USE struct error *writer_thread_start(struct writer_thread *writer);
/* These close the queue, and wait until all its rounds are written. */
bool writer_thread_ends_within(struct writer_thread *writer, uint64_t nanoseconds);
MUST_USE struct error *writer_thread_join(struct writer_thread *writer);
void writer_thread_release(struct writer_thread *writer);
