/*
 * How a merged event's total is divided among the kinds of core. The shares borrow their names from
 * the recording, and any thread may use them.
 */
#pragma once

#include "analysis/profile/event_stats.h"

struct core_share {
	const char *kind;
	double percent;
};

struct core_shares {
	struct core_share of[MAX_CORE_KINDS];
	size_t count; /* 0 unless the event is merged and has samples */
};

struct core_shares core_shares_of(const struct recorded_event *event,
				  const struct event_stats *stats);
/* The percentage that lies on another kind of core in `b` than in `a`. */
double core_shares_moved(const struct core_shares *a, const struct core_shares *b);
/* "cpu_atom 30.0%, cpu_core 70.0%", fit for a terminal. */
void core_shares_spell(const struct core_shares *shares, struct buffer *out);
