/*
 * Without the BPF program, the kernel copies the stack into each sample, and takes the same room in
 * the ring whatever it finds. A large copy makes more stacks whole, and a small one loses fewer
 * samples. An open event's size cannot change, so an event has a spare descriptor with the other
 * size, and the sizer switches between the two by what the unwinder sees.
 *
 * The session owns it. Any thread may tell it of stacks and losses; the one that switches the
 * events on and off calls copy_sizer_adapt.
 */
#pragma once

#include <stdatomic.h>

#include "capture/opened_events.h"

enum { SMALL_STACK_COPY = 16384, LARGEST_STACK_COPY = 65528 };

struct copy_sizes {
	uint32_t large; /* 0 if the rings have no room for more than the small one */
	bool starts_large;
};

/* For rings that hold `ring_size` bytes, and get `rate` copies in a second. */
struct copy_sizes copy_sizes_for(size_t ring_size, uint64_t rate);

struct copy_sizer {
	_Atomic uint64_t deep, shallow, losses; /* so far */

	bool is_large;
	uint64_t deep_seen, losses_seen;
	uint64_t shallow_before; /* the last deep stack */
	unsigned shrinks;
	uint64_t small_until, pause; /* after a loss */
};

/* `is_deep`: the small copy could not hold it. */
static inline void copy_sizer_note_stack(struct copy_sizer *sizer, bool is_deep)
{
	atomic_fetch_add_explicit(is_deep ? &sizer->deep : &sizer->shallow, 1,
				  memory_order_relaxed);
}

static inline void copy_sizer_note_loss(struct copy_sizer *sizer)
{
	sizer->losses++;
}

void copy_sizer_adapt(struct copy_sizer *sizer, const struct opened_events *events);
