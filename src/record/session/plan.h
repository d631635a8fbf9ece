/* From settings and named events to the attributes that are opened. */
#pragma once

#include "base/notes.h"
#include "events/events.h"
#include "record/session/settings.h"

/* A zeroed plan is empty. */
struct record_plan {
	/* For each event: the most frames to unwind while recording, or 0 if it is not unwound. */
	VEC(uint32_t) unwound_frames;
	size_t tracking; /* the event that reports mappings, names and forks */
	size_t switches; /* with --off-cpu: the event that samples them */
	bool tracks_apart; /* that event is a dummy, which stays on throughout */
	size_t ring_size, least_ring_size;
	struct cpus online;
};

/* Completes the attributes. It may add an event, and the default one if there is none. */
MUST_USE struct error *plan_make(struct record_plan *plan, const struct record_settings *settings,
				 const struct target *target, struct event_list *list,
				 struct notes *notes);
void record_plan_release(struct record_plan *plan);

/* The attribute that describes the event's records as they are written. */
struct event_attr plan_written_attr(const struct record_plan *plan, const struct event_list *list,
				    size_t index);
bool plan_unwinds(const struct record_plan *plan);
