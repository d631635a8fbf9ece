/*
 * These list the events of a recording as `perf evlist` does. They keep no state, so any thread may
 * call them.
 */
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

struct event_details {
	bool attributes, rate, trace_fields;
	bool groups; /* goes with none of the others */
	bool colored;
};

MUST_USE struct error *event_listing(const struct recording *recording,
				     struct event_details details, struct buffer *out);

/* The line "name{a,b}". Returns the index after the last member. */
size_t event_listing_group(const struct recording *recording, size_t leader, struct buffer *out);
