/*
 * A thread whose waits are timed, for the two files that do that. Its entry lies in the thread
 * table of a struct waits, whose rules on ownership and threads apply.
 */
#pragma once

#include "stream/waits.h"

/* What has been told of a thread since it last got a CPU. */
struct waiter_cause {
	bool sleeps; /* it is leaving the CPU to sleep, or has left it */
	bool is_uninterruptible, is_woken, has_rival;
	uint64_t reading; /* of its switch out */
	struct traced_thread rival;
	uint64_t slept; /* until it was woken */
};

/* Nothing is kept of a thread that has ended, so the next holder of its id takes its entry. */
struct waiter {
	struct tracked_thread base;
	bool watched; /* its switches are recorded, so it waits unless it shows that it runs */
	uint32_t cpu; /* where it last showed that */
	const uint8_t *sample; /* of where it waits */
	uint8_t *copy; /* owns the sample, if that is from an earlier window */
	int64_t unsampled; /* time on the CPU, less the periods of the clock's samples */
	uint64_t executed_at;
	struct waiter_cause cause;
};

/* Ends the thread's sleep, if it sleeps. */
MUST_USE struct error *waiter_take_wakeup(struct waits *waits, struct waiter *thread, uint64_t time,
					  struct wait_waker waker);

/* Whether it is a sample of the scheduler's tracepoints, which waits_follow_cause then takes. */
bool waits_record_is_cause(const struct waits *waits, const struct record *record, uint32_t event);
MUST_USE struct error *waits_follow_cause(struct waits *waits, const struct record *record,
					  const uint8_t *at, uint32_t event);
