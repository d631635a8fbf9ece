/* Reads the switches among a window's records, and puts the threads' waits in their place. */
#pragma once

#include "stream/thread_states.h"

struct waits {
	struct thread_states states;
	bool marked; /* the recorder says when it watched; otherwise the records have to */
	uint64_t newest;
};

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
MUST_USE struct error *waits_make(struct waits *waits, const struct waits_pass *pass);
/* Frees what the window's waits own. */
void waits_clear(struct window *window);
