/*
 * Timed samples. An ordinary sample stands for a period by chance; a timed one has a start and a
 * measured duration, which is its period. Its category shows as a made-up innermost frame, so the
 * profile, the reports and the exports sum it like any other.
 *
 * The table is constant, so any thread may read it.
 */
#pragma once

#include <stdbool.h>

enum time_category {
	TIME_SAMPLED, /* an ordinary sample, which is not timed */
	TIME_UNSAMPLED, /* it ran, but the clock's samples do not cover that */
	/* From here on, the thread was off the CPU. */
	TIME_BLOCKED, /* it gave up the CPU, and has not been seen to be woken */
	TIME_PREEMPTED, /* it could run */
	TIME_ALREADY_WAITING, /* since before the recording, so why and where is unknown */
	TIME_RUNNABLE, /* it has been woken, and has not had a CPU since */
	TIME_UNINTERRUPTIBLE, /* blocked where no signal reaches it */
	TIME_DISK, /* likewise, and the kernel counts it as iowait */
	TIME_CATEGORIES,
	TIME_OFF_CPU = TIME_BLOCKED,
};

struct time_category_names {
	const char *frame;
	const char *key; /* in JSON and pprof; NULL if it counts as blocked there */
};

extern const struct time_category_names time_categories[TIME_CATEGORIES];

/* What it counts as where kinds of sleep are not told apart. */
static inline enum time_category time_broadly(enum time_category category)
{
	return category == TIME_UNINTERRUPTIBLE || category == TIME_DISK ? TIME_BLOCKED : category;
}

/* Whether a wake-up ends it. */
static inline bool time_is_sleep(enum time_category category)
{
	return time_broadly(category) == TIME_BLOCKED || category == TIME_ALREADY_WAITING;
}
