/*
 * Pairs events into spans, and sums those. A tracker follows every thread through the scheduler's
 * states, and holds the span that each has begun. Where records of a thread may have been lost, its
 * state becomes unknown and its span is dropped: nothing is timed across a known loss.
 *
 * The holder of a tracker, or of sums, releases it. One thread at a time gives it the events, in
 * time order, and the callbacks run on that thread.
 */
#pragma once

#include "base/histogram.h"
#include "base/map.h"
#include "timing/losses.h"
#include "timing/thread_table.h"

/* The user sets `context`, both callbacks, `sees_switches` and `threads`. */
struct span_tracker {
	void *context;
	/* `entry` is the thread's in the table. These must not add threads. */
	void (*state_ended)(void *context, void *entry, const struct state_span *span);
	void (*span_dropped)(void *context, void *entry, enum span_outcome why);
	bool sees_switches; /* so a running thread cannot change CPUs unseen */
	struct thread_table threads;
	struct losses losses;
	uint64_t now; /* the newest event's time */
};

/* *out is the event's thread, or NULL for a loss, the idle task, or a thread that had ended. */
MUST_USE struct error *span_tracker_take(struct span_tracker *tracker,
					 const struct thread_event *event,
					 struct tracked_thread **out);
/* Passes on the thread's time in its state up to `now`, so that sums can be shown. */
void span_tracker_catch_up(struct span_tracker *tracker, struct tracked_thread *thread);
void span_tracker_release(struct span_tracker *tracker);

/* If events may be missing between the thread's last one and now, on `cpu`, forgets its state. */
void span_tracker_check_for_loss(struct span_tracker *tracker, struct tracked_thread *thread,
				 uint32_t cpu);

/*
 * The two steps of span_tracker_take, for a user who looks threads up itself, since one record can
 * tell of several. The first is for each record, and the second for each of its threads.
 */
static inline MUST_USE struct error *span_tracker_tick(struct span_tracker *tracker,
						       const struct thread_event *event)
{
	tracker->now = MAX(tracker->now, event->time);
	return losses_see(&tracker->losses, event->cpu, tracker->now,
			  event->kind == THREAD_EVENTS_LOST);
}

/* Returns the span that ends now. Only one that a loss has ended goes to `state_ended`. */
static ALWAYS_INLINE struct state_span span_tracker_advance(struct span_tracker *tracker,
							    struct tracked_thread *thread,
							    enum thread_event_kind kind,
							    uint32_t cpu)
{
	if (UNLIKELY(tracker->losses.any) && kind != THREAD_IS_BORN)
		span_tracker_check_for_loss(tracker, thread, cpu);
	return thread_advance(
		thread, &(struct thread_event){ .time = tracker->now, .cpu = cpu, .kind = kind });
}

/* Gives up the thread's span, if it has one. */
static inline void span_drop(struct span_tracker *tracker, struct tracked_thread *thread,
			     enum span_outcome why)
{
	if (thread->in_span)
		tracker->span_dropped(tracker->context, thread, why);
	thread->in_span = false;
}

/* `span` has its start and key. A thread has one at a time, so an earlier one is broken. */
static inline void span_begin(struct span_tracker *tracker, struct tracked_thread *thread,
			      struct span span)
{
	span_drop(tracker, thread, SPAN_BROKEN);
	thread->span = span;
	thread->in_span = true;
}

/* The thread's span, ending now; or NULL if it has none. */
static inline struct span *span_end(const struct span_tracker *tracker,
				    struct tracked_thread *thread)
{
	if (!thread->in_span)
		return NULL;
	thread->in_span = false;
	thread->span.duration = tracker->now - thread->span.start;
	return &thread->span;
}

struct span_sum {
	struct histogram durations;
	uint64_t marked; /* how many had a property of the user's choice */
	uint64_t untimed; /* how many more there were, whose start was not seen */
	double squares; /* of the durations */
};

/* A zeroed one is empty. */
struct span_sums {
	MAP(struct span_sum) list; /* by the spans' key */
};

MUST_USE struct error *span_sums_add(struct span_sums *sums, const struct span *span, bool marked);
MUST_USE struct error *span_sums_add_untimed(struct span_sums *sums, const struct span *span,
					     bool marked);
void span_sums_release(struct span_sums *sums);
