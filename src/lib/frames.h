/*
 * Samples and their frames, in the form that tacho.h gives them. A frame_namer belongs to one
 * thread at a time. The texts of its frames last until it is released, and the DSOs must last as
 * long.
 */
#pragma once

#include <tacho.h>

#include "base/map.h"
#include "resolve/symbolize.h"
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

/* Symbolises each distinct location once. A zeroed one is empty, and gives no source lines. */
struct frame_namer {
	bool with_source;
	VEC(struct tacho_frame) frames; /* the result */

	MAP(struct named_location) of_location;
	struct name_cache names;
	struct arena arena;
};

/* Appends the address's inlined calls, if any, and then its function. */
MUST_USE struct error *frame_namer_add(struct frame_namer *namer,
				       const struct thread_snapshot *snapshot, uint64_t time,
				       struct stack_entry entry);
void frame_namer_release(struct frame_namer *namer);
