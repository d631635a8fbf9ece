/*
 * --hide-interpreter: takes the frames of Python's own C code out of a stack that has Python
 * frames. It keeps no state, so any thread may call it.
 */
#pragma once

#include "resolve/unwind/stacks.h"

/* As stack_read. `time` is for dso_offset_in. Says whether the sampled instruction was hidden. */
MUST_USE struct error *stack_read_hiding(struct stack *stack, const struct stack_input *input,
					 size_t max_depth, uint64_t time, bool *has_new_leaf);
