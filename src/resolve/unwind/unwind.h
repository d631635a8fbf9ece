/*
 * From a sample's user registers and its copy of the stack to return addresses. An unwinder
 * remembers the rule for each address that it meets, so each thread has its own, and must not use
 * it after a DSO that it has met is freed.
 */
#pragma once

#include "abi/stack_end.h"
#include "arch/arch.h"
#include "base/cleanup.h"
#include "base/memory_piece.h"
#include "maps/addr_space.h"
#include "perfdata/sample.h"

struct unwinder;

/* NULL without memory. */
struct unwinder *unwinder_new(enum arch arch);
void unwinder_free(struct unwinder *unwinder);
DEFINE_AUTO(unwinder)

struct frame_place {
	uint64_t sp;
	const struct mapping *mapping; /* of its code; may be NULL */
};

struct unwound {
	/* Set by the caller if the stack was copied apart from the sample: its bytes, by address.
	 */
	const struct memory_piece *pieces;
	size_t piece_count;
	/* Where a goroutine left the stack that is among them. */
	uint64_t goroutine_sp, goroutine_pc, goroutine_link;

	uint64_t *addresses; /* the caller's array: the interrupted instruction, then its callers */
	struct frame_place *places; /* if not NULL, another such array */
	size_t capacity, count;
	enum stack_end end;
	uint64_t cut_by[2]; /* return addresses that showed callers to be hidden, or 0 */
	uint64_t depth; /* in bytes: how far up the stack the walk came */
};

/*
 * `regs_mask` is the attribute's user_regs. A sample without user registers gives no frames.
 * Every address after the first is one past a byte of the instruction that it belongs to, as a
 * return address is: for a frame that a signal interrupted, that is its address plus one.
 * Where the copy runs out and the sample also has the kernel's chain of user frame pointers, that
 * chain is followed for as long as it is known to be right.
 */
void unwind(struct unwinder *unwinder, const struct addr_space *space, uint64_t regs_mask,
	    const struct sample_tail *sample, struct unwound *out);
