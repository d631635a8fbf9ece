/*
 * Lazy work that the first of many threads does while the others wait. A `once` lives beside the
 * data that it guards, needs no release, and has not run while it is zeroed.
 *
 *	if (once_begin(&x->loaded)) { load(x); once_end(&x->loaded); }
 */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

enum once_state { ONCE_IDLE, ONCE_RUNNING, ONCE_DONE };

struct once {
	_Atomic uint32_t state;
};

bool once_claim_or_wait(struct once *once);
void once_end(struct once *once);

static inline bool once_done(const struct once *once)
{
	return atomic_load_explicit(&once->state, memory_order_acquire) == ONCE_DONE;
}

/* True for the one caller that must do the work. The others return when it is done. */
static inline bool once_begin(struct once *once)
{
	return UNLIKELY(!once_done(once)) && once_claim_or_wait(once);
}
