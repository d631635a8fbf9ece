/* Samples and their frames, in the form that tacho.h gives them. */
#pragma once

#include <tacho.h>

#include "base/arena.h"
#include "base/keyset.h"
#include "resolve/unwind/stacks.h"

/* A sample as it has been read. `stack` is empty if it has none. */
struct read_sample {
	const char *event_name;
	const struct event_attr *attr;
	const struct sample *head;
	const struct sample_tail *tail;
	const struct stack *stack;
};

/* `addresses` has room for the stack. Async-signal-safe. */
struct tacho_sample sample_publish(const struct read_sample *read, uint64_t *addresses);

struct named_location {
	const struct tacho_frame *frames;
	size_t count;
};

/* Names each distinct place once. Set `with_source`, and zero the rest. */
struct frame_namer {
	bool with_source;
	VEC(struct tacho_frame) frames; /* the result */

	struct keyset locations, mangled;
	VEC(struct named_location) of_location;
	VEC(const char *) demangled;
	struct arena arena;
};

/* Appends the address's inlined calls, if any, and then its function. */
MUST_USE struct error *frame_namer_add(struct frame_namer *namer,
				       const struct thread_snapshot *snapshot, uint64_t time,
				       struct stack_entry entry);
void frame_namer_release(struct frame_namer *namer);
