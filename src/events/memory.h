/*
 * Which events sample loads and stores on this processor: Intel's PEBS, or AMD's IBS. It reads the
 * PMUs through the list, on the list's thread, and adds no event to it.
 */
#pragma once

#include "base/notes.h"
#include "events/events.h"

struct memory_request {
	bool loads, stores;
	uint64_t least_latency; /* in cycles; 0 for the usual */
	bool one_level; /* only user space or only the kernel is to be sampled */
};

/* Appends event text. ERROR_NOT_FOUND if no PMU samples memory. */
MUST_USE struct error *memory_events(struct event_list *list, struct memory_request request,
				     struct buffer *out, struct notes *notes);

/* Intel's mem-loads-aux, which must lead the sampling of loads. */
static inline bool event_is_loads_companion(const struct event *event)
{
	return event->pmu && event->attr.config == 0x8203;
}
