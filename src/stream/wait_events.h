/* The period of a clock. It keeps no state. */
#pragma once

#include "stream/stream.h"

static inline uint64_t clock_period_of(const struct event_attr *attr)
{
	uint64_t period = MAX(attr->period, 1);

	return attr->flags & ATTR_FREQ ? MAX(NS_PER_SECOND / period, 1) : period;
}
