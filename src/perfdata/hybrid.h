/*
 * A hybrid processor has a PMU for each kind of core, so what the user took for one event is
 * recorded as several, and the scheduler decides which of them gets a sample. These functions find
 * such sets, and can merge each into its first event. The recording owns the names that they make.
 * Call them before other threads read its events.
 */
#pragma once

#include "perfdata/recording.h"

/* Fills in each event's `hybrid`. The events must have their names. */
MUST_USE struct error *hybrid_find_sets(struct recording *recording);
/* The first event of each set takes the plain name, and the others are shown as that event. */
void hybrid_merge_sets(struct recording *recording);

/* Its samples are shown as another event's, so it has none of its own. */
static inline bool hybrid_is_absorbed(const struct recording *recording, uint32_t event)
{
	return recording->events.items[event].shown_as != event;
}

/* It stands for several kinds of core. */
static inline bool hybrid_is_merged(const struct recorded_event *event)
{
	return event->hybrid.stored_name;
}

/* The name that the file gives it, merged or not. */
static inline const char *hybrid_stored_name(const struct recorded_event *event)
{
	return event->hybrid.stored_name ?: event->name;
}
