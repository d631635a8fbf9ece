/*
 * Guesses the callers of a stack that the kernel's copy has cut. If the thread's last complete
 * stack had the frame at which this one ends, at the same place, its callers there are likely this
 * one's. Two callers with frames of one size look alike, so the guess stands behind a "[joined]"
 * frame.
 *
 * A joiner remembers a bounded number of threads, and a zeroed one is empty. One thread uses it.
 */
#pragma once

#include "base/vec.h"
#include "maps/map_history.h"
#include "perfdata/compose.h"
#include "resolve/unwind/unwind.h"

struct stack_joiner {
	struct last_stack *threads;
	VEC(uint64_t) chain;
};

/* Whose stack it is, and where the record that names the mark goes if one is needed. */
struct join_site {
	struct task_id task;
	struct record_trailer trailer;
	struct buffer *records;
};

/*
 * Give it each stack, with its places. One that it can complete gets STACK_WHOLE, and addresses
 * that last until the next call.
 */
MUST_USE struct error *stack_joiner_run(struct stack_joiner *joiner, const struct join_site *site,
					struct unwound *stack);
/* Call it when later samples go to another file, which must name the mark anew. */
void stack_joiner_begin_file(struct stack_joiner *joiner);
void stack_joiner_release(struct stack_joiner *joiner);
