/*
 * The tracepoints that `sched` reads, and what a recording says about whom it watched. A struct
 * sched_timeline owns these, and they are used by the thread whose turn it is to take events.
 */
#pragma once

#include "analysis/pipeline/ordered_events.h"
#include "base/map.h"

/* Higher numbers are taken for damage. */
enum { SCHED_MOST_CPUS = 8192 };

/* What a tracepoint tells, and its values. */
enum sched_action {
	SCHED_SWITCHES = 1, /* the thread that leaves, the one that comes, and the first's state */
	SCHED_BEGINS_WAKEUP, /* the woken thread */
	SCHED_ENDS_WAKEUP, /* the same; it counts only where the beginnings were not recorded */
	SCHED_WAKES_NEW, /* the new thread */
	SCHED_MIGRATES, /* the thread, its former CPU, and its new one */
	SCHED_ACCOUNTS, /* the thread, and how long it has run since the last such event */
	SCHED_ACTIONS,
};

/* The fields that are read only now and then. Any may be NULL. */
struct sched_fields {
	const struct trace_field *actor; /* the thread that ran */
	/* Of the thread in the first value, and for a switch of the one in the second. */
	const struct trace_field *name[2], *priority[2];
};

/* What the tracepoints do not tell of a thread. */
struct sched_kin {
	int32_t pid, parent, youngest_child;
};

/* Kernels tell a preemption by a bit no higher than 4096. */
enum { SCHED_COMMON_STATES = 4097 };

struct sched_events {
	struct ordered_events reader;
	struct sched_fields fields[SCHED_ACTIONS];
	bool of_tasks; /* only some tasks were watched, and not whole CPUs */
	uint32_t cpus, cpus_online; /* of the machine; 0 if unknown */
	uint32_t cpus_watched; /* 0 if unknown */
	MAP(struct sched_kin) kin; /* by thread */
	MAP(char) state_letters; /* by the kernel's number */
	char common_letters[SCHED_COMMON_STATES]; /* the same for low numbers; 0 until it is met */
};

/* Set the reader's `context`, `take` and `inspect`. Fails if the recording cannot answer. */
MUST_USE struct error *sched_events_open(struct sched_events *events,
					 const struct pipeline *pipeline);
void sched_events_release(struct sched_events *events);

MUST_USE struct error *sched_events_learn_kin(struct sched_events *events,
					      const struct ordered_event *fork, bool swapped);
/* The slow path of sched_state_letter. */
char sched_new_state_letter(struct sched_events *events, const struct ordered_event *a_switch);

/* 'R', 'S', 'D' and so on, for the thread that leaves; 0 without memory. */
static inline char sched_state_letter(struct sched_events *events,
				      const struct ordered_event *a_switch)
{
	uint64_t state = a_switch->values[2];

	if (LIKELY(state < SCHED_COMMON_STATES && events->common_letters[state]))
		return events->common_letters[state];
	return sched_new_state_letter(events, a_switch);
}

static inline bool sched_holds(const struct sched_events *events, enum sched_action action)
{
	return events->reader.actions & BIT(action);
}
