/*
 * The part of counting.c's work that reads the open events into counting->counts. All that it
 * allocates belongs to the struct counting, and it runs on the thread that counts.
 */
#pragma once

#include "count/counting.h"

/* Call it once the events are open. The first call sets up the counts and the metrics. */
MUST_USE struct error *readout_prepare(struct counting *counting, const char *const *asked);

enum readout {
	READOUT_INTERVAL, /* since the last one */
	READOUT_TOTALS, /* as the last interval left them */
	READOUT_RUN,
};

/* Reads every source, and closes a round of the counts. */
void readout_take(struct counting *counting, enum readout kind, uint64_t elapsed,
		  uint64_t duration);

/* Whether it happens only in the kernel, which the user did not leave out but was refused. */
bool event_is_blinded(const struct event *event);
