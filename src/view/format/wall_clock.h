/*
 * Dates for a recording's times, from one moment at which the recorder read both clocks. A clock
 * owns nothing, but caches its last date, so each thread needs its own.
 */
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

struct wall_clock {
	uint32_t id; /* of the recording's clock */
	uint64_t wall_time, own_time;
	/* The second that was spelled last. */
	uint64_t second;
	char date[32];
};

/* False if the recording has no such moment. */
MUST_USE bool wall_clock_read(const struct recording *recording, struct wall_clock *out);
/* Adds "2026-12-25 07:00:51.701672", in local time. */
void wall_clock_spell(struct wall_clock *clock, uint64_t time, bool nanoseconds,
		      struct buffer *out);
