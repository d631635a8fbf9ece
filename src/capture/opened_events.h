/*
 * A list of events, opened on a target: one descriptor for each event, thread and CPU. The struct
 * owns the descriptors; the list and the target outlive it. One thread opens them, and then any may
 * enable or read them.
 */
#pragma once

#include "capture/target.h"
#include "events/events.h"

struct descriptor {
	int fd;
	int cpu; /* -1 for any */
	struct thread_id thread; /* -1 for any */
	uint32_t point; /* of a probe */
	bool is_spare; /* it stays off until it takes over from the one next to it */
};

/* The facts that explain/ puts into words. */
struct open_failure {
	int code; /* an errno value, or 0 */
	bool in_filter; /* the event opened, but its filter was refused */
	struct event_scope scope;
	struct event_attr attr; /* as last tried */
};

/* An event has descriptors or a failure, or neither: a tool event, or one for other CPUs. */
struct opened_event {
	VEC(struct descriptor) descriptors;
	struct open_failure failure;
	const char *cgroup; /* its name, or NULL */
	bool kept_to_user; /* the kernel refused more; its name says so now */
	bool ungrouped; /* its weak group did not open as one */

	bool settled; /* it has opened once, so its attribute changes no more */
	bool paused; /* by opened_event_enable; kept only if it has spares */
	int cgroup_fd;
};

/* The dummy event, which reports mappings and names. -G does not confine it; its `cpus` beat -C. */
static inline bool event_only_tracks(const struct event *event)
{
	return event->attr.type == EVENT_TYPE_SOFTWARE && event->attr.config == SOFTWARE_DUMMY;
}

/* Whether the tasks that the target starts get the event too. A group follows its leader. */
static inline bool event_is_inherited(const struct event_list *list, const struct event *event,
				      const struct target *target)
{
	enum choice own = list->events.items[event->leader].terms.inherit;

	return own == CHOICE_DEFAULT ? target->inherit
				     : own == CHOICE_YES && target->kind != TARGET_CPUS;
}

/* What an event gets beyond its attribute. */
struct event_extras {
	int program; /* of BPF, to run before each sample; or -1 */
	/* If not 0, each descriptor has a spare that copies this much stack. Not for groups. */
	uint32_t spare_stack_size;
};

struct open_setup {
	/* One descriptor for each thread and CPU, as inherited rings need; else one a thread. */
	bool per_cpu;
	/* A command's events start when it execs. All others wait for opened_events_enable. */
	bool enable_on_exec;
	/*
	 * Events are on from their opening. That avoids a race in the kernel, by which a task that
	 * is forked while they are being switched on may keep them off, and pass that on.
	 */
	bool start_at_once;
	/* Stop at the first event that fails. Otherwise a failed leader hands on to a member. */
	bool all_or_nothing;
	const struct event_extras *extras; /* one for each event, or NULL */
};

struct opened_events {
	struct opened_event *of; /* parallel to the list's events */
	size_t count;
	size_t descriptors_wanted;

	struct event_list *list;
	const struct target *target;
	struct open_setup setup;
	size_t threads_done;
	struct open_failure last_passed_over;
	struct probe_heirs *heirs; /* or NULL */
};

/*
 * The caller has put its read_format and sampling into the attributes. This adds `disabled`,
 * `inherit` and `enable_on_exec`, takes the fallbacks that leave an event's meaning alone, applies
 * filters, and passes over threads that have gone. It may change the list's attributes, names and
 * groups. An event that does not open is no error: see its `failure`. Release *out in any case.
 */
MUST_USE struct error *opened_events_open(struct opened_events *out, struct event_list *list,
					  const struct target *target, struct open_setup setup);
/* Opens the events on the threads that target_add_new_threads has found since. */
MUST_USE struct error *opened_events_extend(struct opened_events *events);
void opened_events_release(struct opened_events *events);

/* Starts or stops the group of the event at `index`. */
void opened_event_enable(const struct opened_events *events, size_t index, bool enable);
/* The same for all events, or for those called `name`. False if none has that name. */
bool opened_events_enable(const struct opened_events *events, const char *name, bool enable);
/* The same for one descriptor. */
void descriptor_switch(const struct opened_events *events, const struct descriptor *descriptor,
		       bool on);

/* Totals since the opening, children included. What the read_format leaves out is 0. */
struct counter_reading {
	uint64_t value, enabled, running, lost;
};

/* False if the kernel gives nothing, as for a pinned event that has lost its counter. */
MUST_USE bool opened_event_read(const struct opened_events *events, size_t index,
				const struct descriptor *descriptor, struct counter_reading *out);
/* The same, without the heirs of a probe. */
MUST_USE bool descriptor_read(const struct opened_events *events, size_t index,
			      const struct descriptor *descriptor, struct counter_reading *out);
/* What the kernel calls the descriptor in records, or 0. */
uint64_t descriptor_id(const struct system *system, const struct descriptor *descriptor);
