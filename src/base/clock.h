/* Times as nanoseconds. */
#pragma once

#include <time.h>

#include "base/macros.h"

static inline uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* 0 for a clock that this kernel lacks. */
static inline uint64_t clock_now(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return timespec_ns(now);
}
