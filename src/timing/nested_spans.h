/*
 * Spans inside spans, such as the wait for a spinlock during the wait for a mutex. The innermost
 * is the thread's own span, and those around it are set aside. The first word of the key says which
 * span an event is about.
 *
 * The user keeps a nest in each entry of its thread table, and its `span_dropped` calls
 * span_nest_drop. Nothing here allocates, and the threads are the tracker's.
 */
#pragma once

#include "timing/spans.h"

/* A task, a soft interrupt, an interrupt and an NMI can each be two deep. */
enum { MOST_OUTER_SPANS = 7 };

/* A zeroed one is empty. */
struct span_nest {
	struct span outer[MOST_OUTER_SPANS];
	unsigned depth;
};

/* Gives up the spans around the one that is dropped. Returns how many go, with that one. */
static inline unsigned span_nest_drop(struct span_nest *nest)
{
	unsigned count = nest->depth + 1;

	nest->depth = 0;
	return count;
}

static inline bool span_nest_holds(const struct span_nest *nest,
				   const struct tracked_thread *thread, uint64_t subject)
{
	for (unsigned i = 0; i < nest->depth; i++)
		if (nest->outer[i].key[0] == subject)
			return true;
	return thread->in_span && thread->span.key[0] == subject;
}

/* Where it gets too deep, ends are missing: all of the thread's spans are then broken. */
static inline void span_nest_begin(struct span_nest *nest, struct span_tracker *tracker,
				   struct tracked_thread *thread, struct span span)
{
	if (thread->in_span && nest->depth < MOST_OUTER_SPANS) {
		nest->outer[nest->depth++] = thread->span;
		thread->in_span = false;
	}
	span_begin(tracker, thread, span);
}

/* Ends the innermost span, which the thread must have, and resumes the one around it. */
static inline struct span span_nest_end(struct span_nest *nest, const struct span_tracker *tracker,
					struct tracked_thread *thread)
{
	assert(thread->in_span);

	struct span ended = *span_end(tracker, thread);
	if (nest->depth) {
		thread->span = nest->outer[--nest->depth];
		thread->in_span = true;
	}
	return ended;
}
