/*
 * What is known of the libraries that build locks on futexes: which frames are theirs, and what
 * kind of wait those stand for. All is constant, so any thread may ask.
 */
#pragma once

#include "analysis/lock/stacks.h"

struct futex_use {
	const char *type;
	bool is_idle; /* the thread waits for an event, and for no lock */
	bool has_pair; /* one of them sleeps on two neighbouring words in turn */
};

/* Whether it is the kernel's, or only locks, waits, or starts a thread. */
bool frame_is_plumbing(const struct lock_frame *frame);
/* What a thread that sleeps with this stack waits for. NULL if that is not seen to be a futex. */
const struct futex_use *futex_use_of_stack(const struct lock_stack *stack);
/* The same for a thread that is known to sleep in futex(2). `by_stack` may be NULL. */
const struct futex_use *futex_use_of_call(const struct futex_use *by_stack, uint32_t operation,
					  bool in_shared_memory);
bool futex_type_exists(const char *name);
