/*
 * From settings and named events to the attributes that are opened. A plan is part of a session,
 * and is read-only once it is made.
 */
#pragma once

#include "base/notes.h"
#include "capture/bpf/copier.h"
#include "events/events.h"
#include "record/session/copy_sizer.h"
#include "record/session/settings.h"

/* Of --calls. */
struct call_plan {
	VEC(uint32_t) inlined_copies; /* for each target */
	uint32_t hit_cost; /* nanoseconds, or 0 */
	uint64_t registers; /* that every sample keeps */
};

/* A zeroed plan is empty. */
struct record_plan {
	/* For each event: the most frames to unwind while recording, or 0 if it is not unwound. */
	VEC(uint32_t) unwound_frames;
	bool unwinds; /* any of them */
	VEC(bool) joins; /* for each event: whether a stack that the copy cuts is completed by a
			    guess */
	VEC(struct event_extras) extras; /* for each event */
	struct copy_sizes copy_sizes; /* of the events that have spares */
	size_t sideband_event; /* the index of the event that reports mappings, names and forks */
	bool has_dummy; /* that event was added for the purpose, and stays on throughout */
	size_t switch_event; /* with --off-cpu: the index of the event that samples context switches
			      */
	size_t cause_events; /* so many of the last events tell why threads waited */
	struct call_plan calls;
	size_t ring_size, least_ring_size;
	struct cpus online;
};

/* What a plan is made from. */
struct plan_input {
	const struct record_settings *settings;
	const struct target *target;
	struct event_list *list;
	struct stack_copier *copier; /* is loaded if an event can use it */
	struct notes *notes;
};

/* Completes the list's attributes. It may add events, and the default one if there is none. */
MUST_USE struct error *plan_make(struct record_plan *plan, const struct plan_input *in);
void record_plan_release(struct record_plan *plan);
/* Goes on without the events that tell the causes of waits, and notes why. */
void plan_drop_causes(struct record_plan *plan, struct event_list *list, const struct error *why,
		      struct notes *notes);

/* Whether the event's stacks are copied by the BPF program, and not into its samples. */
static inline bool plan_copies_by_bpf(const struct record_plan *plan, const struct event_list *list,
				      size_t index)
{
	return plan->unwound_frames.items[index] && !list->events.items[index].attr.user_stack_size;
}

static inline bool plan_tells_cause(const struct record_plan *plan, const struct event_list *list,
				    size_t index)
{
	return index + plan->cause_events >= list->events.count;
}

/* The attribute that describes the event's records as they are written. */
struct event_attr plan_written_attr(const struct record_plan *plan, const struct event_list *list,
				    size_t index);
