/* --call-graph unwind: a sample's copy of the stack is replaced by the call chain found in it. */
#pragma once

#include "abi/stack_end.h"
#include "maps/map_history.h"
#include "record/session/rounds.h"
#include "record/session/session.h"
#include "resolve/unwind/unwind.h"

struct chains {
	const struct session *session;
	const struct map_history *maps;
	struct pool *pool;
	struct chain_worker *workers;
	struct round *round;
};

MUST_USE struct error *chains_init(struct chains *chains, const struct session *session,
				   const struct map_history *maps);
void chains_release(struct chains *chains);

/* Rewrites the round's chunks. The map history must hold every mapping made before its samples. */
MUST_USE struct error *chains_unwind(struct chains *chains, struct round *round);
/* Adds how many stacks so far have ended in each way. */
void chains_count_ends(const struct chains *chains, uint64_t ends[STACK_END_KINDS]);

/* A sample's field. The kernel's own part stays; its user part only if nothing was unwound. */
void chain_write(struct buffer *out, struct cursor kernel, const struct unwound *user);
