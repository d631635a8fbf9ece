/* The events under which a recording's waits are shown. */
#pragma once

#include "stream/stream.h"

struct wait_events {
	bool present; /* the rest means nothing without this */
	bool follows_heirs; /* a thread that is forked has its switches recorded */
	uint32_t switches, clock; /* the clock may be KEY_NONE */
	uint32_t shown_as[THREAD_STATES]; /* KEY_NONE for unsampled time that is not shown */
	uint64_t clock_period;
};

/* If the recording holds waits: renames or adds events, and makes the switches' look unused. */
MUST_USE struct error *wait_events_derive(struct recording *recording, enum off_cpu_view view,
					  struct wait_events *out);

/* Of a clock, in nanoseconds. Waits are measured, and count as if that clock had sampled them. */
static inline uint64_t clock_period_of(const struct event_attr *attr)
{
	uint64_t period = MAX(attr->period, 1);

	return attr->flags & ATTR_FREQ ? MAX(NS_PER_SECOND / period, 1) : period;
}
