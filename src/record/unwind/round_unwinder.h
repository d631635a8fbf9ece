/*
 * --call-graph unwind: each sample's copy of the stack is replaced by the call chain found in it.
 * The caller owns the struct; the session and the map history outlive it. One thread makes the
 * calls, and a pool unwinds the chunks of a round in parallel while the map history stands still.
 */
#pragma once

#include "abi/stack_end.h"
#include "maps/map_history.h"
#include "record/python/tally.h"
#include "record/session/rounds.h"
#include "record/session/session.h"
#include "resolve/unwind/unwind.h"

/* A zeroed one is not in use. */
struct round_unwinder {
	const struct session *session;
	const struct map_history *maps;
	struct pool *pool;
	struct chain_worker *workers;
	struct buffer *chunks;
};

MUST_USE struct error *round_unwinder_init(struct round_unwinder *unwinder,
					   const struct session *session,
					   const struct map_history *maps);
void round_unwinder_release(struct round_unwinder *unwinder);

/*
 * Rewrites a round's chunks, one for each ring. The map history must hold every mapping made before
 * their samples. No round of the session may be left out, or come out of order.
 */
MUST_USE struct error *round_unwinder_run(struct round_unwinder *unwinder, struct buffer *chunks);
/* Call it before DSOs of the map history are freed. */
void round_unwinder_forget_dsos(struct round_unwinder *unwinder);
/* Call it when later rounds go to another file, which must name Python's functions anew. */
void round_unwinder_begin_file(struct round_unwinder *unwinder);
void round_unwinder_count_python(const struct round_unwinder *unwinder, struct python_tally *sum);
/* Adds how many stacks so far have ended in each way. */
void round_unwinder_count_ends(const struct round_unwinder *unwinder,
			       uint64_t ends[STACK_END_KINDS]);

/*
 * Writes a sample's call chain. The kernel's own part stays; its user part only if nothing was
 * unwound.
 */
void callchain_write(struct buffer *out, struct cursor kernel, const struct unwound *user);
