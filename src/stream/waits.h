/* Follows each thread on and off the CPU, and puts its waits among a window's samples. */
#pragma once

#include "stream/wait_events.h"

/* A zeroed one has seen nothing. */
struct waits {
	struct wait_events events;
	struct keyset tids;
	VEC(struct followed_thread) threads; /* beside the tids */
	VEC(uint32_t) borrowers; /* threads whose sample lies in the current window */
	bool watching, marked;
	uint64_t watching_since, newest;
};

void waits_release(struct waits *waits);

/* Whether records of this type must be among the items. */
static inline bool waits_depend_on(uint32_t type)
{
	return type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE || type == RECORD_FORK ||
	       type == RECORD_EXIT || type == RECORD_COMM;
}

struct waits_pass {
	const struct recording *recording;
	struct window *window; /* its items are in time order */
	struct record_refs *spare;
	struct stream_counts *counts;
	bool keeps_records; /* those that are not samples stay among the items */
};

/* Takes the samples of switches out of the window, and adds the waits that end in it. */
struct error *waits_make(struct waits *waits, const struct waits_pass *pass);
/* Frees what the window's waits own. */
void waits_clear(struct window *window);
