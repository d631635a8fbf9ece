/*
 * Evidence about the caller of bare code, which has no unwind rules: assembly, or a JIT's. The
 * functions look at a walk's current frame and change only its cache, so they run on its thread.
 */
#pragma once

#include "resolve/unwind/walk.h"

/* The frame's shape, if its code shows it. It lasts until the next call. */
const struct frame_shape *bare_shape(struct unwind_walk *walk, const struct unwind_rule *rule);

/* Whether `address` is in code, and follows a call if that code can be read. */
bool bare_is_return_address(const struct unwind_walk *walk, uint64_t address);
/* Whether the instruction before `address` can have called the current function. */
bool bare_may_return_to(struct unwind_walk *walk, uint64_t address);

/*
 * Whether the frame pointer seems to be still that of an outer function. Following it would then
 * pass over callers. It may set the result's `cut_by`.
 */
bool bare_hides_caller(struct unwind_walk *walk, const struct unwind_rule *rule);
