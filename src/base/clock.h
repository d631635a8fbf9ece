/* Clocks, read as nanoseconds. Any thread may call these, and so may a signal handler. */
#pragma once

#include <time.h>

#include "base/macros.h"

/* A time that does not come. */
#define NEVER UINT64_MAX

static inline uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t nanoseconds)
{
	return (struct timespec){ .tv_sec = (time_t)(nanoseconds / NS_PER_SECOND),
				  .tv_nsec = (long)(nanoseconds % NS_PER_SECOND) };
}

/* NEVER for a span of 0, which stands for no limit, and for one that would overflow. */
static inline uint64_t deadline_after(uint64_t time, uint64_t span)
{
	return span && span < NEVER - time ? time + span : NEVER;
}

/* 0 for a clock that this kernel lacks. */
static inline uint64_t clock_now(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return timespec_ns(now);
}

/* Deadlines are in this time. */
static inline uint64_t monotonic_now(void)
{
	return clock_now(CLOCK_MONOTONIC);
}
