/*
 * A machine that tells of each perf_event_open, with its attribute and its result: for --debug and
 * stat -vv. The caller owns the struct, which must not move, and the machine that it stands for
 * outlives it. Any thread may use it.
 */
#pragma once

#include "os/system.h"

struct open_log {
	struct system system; /* first, since its calls get only this */
	const struct system *real;
	int fd;
};

/* Returns the machine to use in place of `real`. The log goes to `fd`, which stays the caller's. */
const struct system *open_log_start(struct open_log *log, const struct system *real, int fd);
