/* Finds tracepoints by name or pattern in tracefs. The functions run on the list's thread. */
#pragma once

#include "events/events.h"

/* Appends "SYSTEM:NAME" for each that matches both patterns. The texts are in the list's arena. */
MUST_USE struct error *tracepoints_match(struct event_list *list, const char *system,
					 const char *name, struct listing *out);
/* The attribute's config, or -1 for one that cannot be opened. */
MUST_USE struct error *tracepoint_id(struct event_list *list, const char *full_name, int64_t *out);
