/* Tracepoints by name. */
#pragma once

#include "events/events.h"

struct tracepoint_names {
	VEC(const char *) names; /* "SYSTEM:NAME", in the list's arena */
};

/* Appends those that match both patterns. */
MUST_USE struct error *tracepoints_match(struct event_list *list, const char *system,
					 const char *name, struct tracepoint_names *out);
/* The attribute's config, or -1 for one that cannot be opened. */
MUST_USE struct error *tracepoint_id(struct event_list *list, const char *full_name, int64_t *out);
void tracepoint_names_release(struct tracepoint_names *names);
