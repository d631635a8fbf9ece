/*
 * When each thread or goroutine was inside a chosen call, for a filter to look samples up in. The
 * holder releases the windows; a zeroed set is empty. One thread adds them, and then any may read.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"

struct timed_call;

enum call_speed { SPEED_OF_NO_CALL, SPEED_SLOW, SPEED_OTHER, CALL_SPEEDS };

static inline const char *call_speed_name(enum call_speed speed)
{
	return speed == SPEED_SLOW ? "slow" : speed == SPEED_OTHER ? "other" : "-";
}

/* What --slower-than asks for. */
struct slowness {
	const char *as_written; /* NULL if it was not given */
	size_t name_length; /* so much of that names a target; 0 for all */
	uint64_t limit; /* nanoseconds, or thousandths of a percent */
	bool is_percentile;
	bool keeps_others; /* the other calls are wanted too, to compare with */
};

struct call_window {
	uint64_t start, end;
	enum call_speed speed;
};

struct caller_windows {
	VEC(struct call_window) list;
};

struct call_windows {
	MAP(struct caller_windows) callers; /* by thread, or by process and goroutine */
	uint64_t counts[CALL_SPEEDS];
	bool has_goroutines;
};

/* Give them by rising start. A call inside an earlier one adds nothing. */
MUST_USE struct error *call_windows_add(struct call_windows *windows, const struct timed_call *call,
					enum call_speed speed);
void call_windows_release(struct call_windows *windows);

struct sample_ctx;
struct timed_item;

/* Of the call that the sample or wait was in. */
enum call_speed sample_ctx_call_speed(const struct sample_ctx *ctx);
/* The same, before `timed` has been put into the ctx. */
enum call_speed wait_call_speed(const struct sample_ctx *ctx, const struct timed_item *timed);
