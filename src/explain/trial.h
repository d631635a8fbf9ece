/*
 * Finds out whether events work by opening them for real, on the calling thread, which must have
 * the event list to itself. A trial closes all that it opened.
 */
#pragma once

#include "events/events.h"
#include "explain/cause.h"

/* What to try besides opening. */
struct trial {
	uint64_t sample_type, branch_sample_type; /* without a sample type, the event only counts */
	bool whole_cpu;
	bool run; /* work for a moment, and see that counts or samples come */
};

/*
 * Tries every event of the text, in user space alone if no more is allowed and the text does not
 * say. `cause` may be NULL unless the trial runs. The list's events are left as they were.
 */
bool trial_of(struct event_list *list, const char *text, struct trial trial, struct cause *cause);
