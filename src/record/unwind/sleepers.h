/*
 * A thread that sleeps when --off-cpu attaches to it gives no sample until it has run. But /proc
 * tells its stack pointer and program counter, from which most stacks can be unwound. The writer
 * thread does this once, and releases the buffer.
 */
#pragma once

#include "maps/map_history.h"
#include "record/session/session.h"

struct sleepers {
	struct buffer
		samples; /* of the switch event; unlike the real ones, they are in user mode */
	uint64_t newest; /* the time of the last */
};

/* Finds none where the recording or the permissions do not allow it. */
MUST_USE struct error *sleepers_find(const struct session *session, const struct map_history *maps,
				     struct sleepers *out);
