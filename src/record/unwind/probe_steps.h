/*
 * While the kernel serves a user-space probe, the thread's program counter is not where the program
 * is. x86's trap first leaves it one byte past the probe. Then the kernel steps through a copy of
 * the instruction, in a slot of the "[uprobes]" mapping. A sample taken meanwhile would have a
 * wrong name, or none, and could not be unwound. The thread's hit just after or before the sample
 * tells the true address, which is put in its place.
 *
 * The caller owns the struct, and a zeroed one is ready. One thread makes the calls.
 */
#pragma once

#include "maps/map_history.h"
#include "record/session/session.h"

struct probe_steps {
	VEC(struct thread_place) places; /* between calls, each thread's last hit */
	MAP(size_t) newest; /* by thread: an index into `places` */
	MAP(uint64_t) probes; /* by process and address: the stack pointer at a hit */
	uint64_t whole_since; /* hits may have been lost before this time */
};

/*
 * Mends a round's chunks in place, before they are unwound. `next` are those of the round after it,
 * or NULL. Without `maps`, samples in slots stay there.
 */
MUST_USE struct error *probe_steps_mend(struct probe_steps *steps, const struct session *session,
					const struct map_history *maps, struct buffer *chunks,
					const struct buffer *next);
void probe_steps_release(struct probe_steps *steps);
