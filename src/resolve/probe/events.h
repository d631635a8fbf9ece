/*
 * Finds the points of the probes in a list of events. They go into the list's arena, on the list's
 * thread.
 */
#pragma once

#include "base/notes.h"
#include "capture/target.h"
#include "events/events.h"

/* Call it before the events are opened. Probes that have their points are left alone. */
MUST_USE struct error *probe_events_resolve(struct event_list *list, const struct target *target,
					    struct notes *notes);
