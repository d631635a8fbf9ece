/*
 * What a sample owes to other records: the counter values before its own, and a user call chain
 * that the kernel delivered later.
 *
 * The stream owns this state and the chains in it. Only the thread that reads its next window calls
 * these, and a chain lasts as long as any window that may point to it.
 */
#pragma once

#include "base/map.h"
#include "stream/stream.h"

struct links {
	bool reads_counters, defers_chains;
	MAP(uint64_t) last_values; /* by id and thread */
	MAP(struct kept_chain) chains; /* by thread and cookie */
	size_t waiting_bytes; /* of the chains whose time has not come */
	uint64_t windows, chains_missed;
};

void links_init(struct links *links, const struct recording *recording);
void links_release(struct links *links);

static inline bool links_wanted(const struct links *links)
{
	return links->reads_counters || links->defers_chains;
}

MUST_USE struct error *links_keep_chain(struct links *links, const struct framed_record *framed,
					bool swapped, int32_t tid, uint64_t time);
/* The time of the oldest sample whose chain has not come yet, or UINT64_MAX. */
uint64_t links_oldest_waiting(const struct links *links, const struct recording *recording,
			      const struct record_refs *samples, uint64_t since);
/* Fills the window's links and readings. Its items are in time order, up to `time`. */
MUST_USE struct error *links_make(struct links *links, const struct recording *recording,
				  struct window *window, uint64_t time);
