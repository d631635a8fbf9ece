/*
 * One pass up one sample's stack. A walk is a local variable of the unwinder's thread, and borrows
 * all that it points to.
 */
#pragma once

#include "dwarf/frame.h"
#include "resolve/unwind/rules.h"
#include "resolve/unwind/unwind.h"

struct unwind_walk {
	const struct frame_layout *layout;
	struct unwind_rules *rules;
	const struct addr_space *space;
	struct stack_copy stack;
	bool stack_filled;
	struct unwound *out;

	/* Follows every register through every frame. Otherwise the two that most rules need. */
	bool thorough;
	/* Where the innermost function has no rule, it may be taken to have no frame. */
	bool may_guess;

	/* The current frame. */
	struct frame_registers registers;
	const struct mapping *mapping, *former_mapping; /* either may be NULL */
	bool interrupted; /* the program counter is not a return address */
	bool fp_from_record; /* the frame pointer was reached by following frame pointers */

	bool lacked_register, guessed, passed_missing_file;
};

static inline bool walk_read(const struct unwind_walk *walk, uint64_t address, uint64_t *out)
{
	return stack_copy_read(&walk->stack, address, walk->layout->word_size, out);
}

/* A byte of the current frame's instruction. */
static inline uint64_t walk_address(const struct unwind_walk *walk)
{
	return walk->registers.values[walk->layout->pc] - !walk->interrupted;
}

/* Walks from `registers`, adding to `out`. The walk is left at the last frame reached. */
enum stack_end walk_stack(struct unwind_walk *walk);

/* After a walk that ran out of copy, goes on along the kernel's chain of frame pointers. */
enum stack_end walk_splice(struct unwind_walk *walk, const struct frame_registers *sampled,
			   struct cursor callchain, enum stack_end cut);
