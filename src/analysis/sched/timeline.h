/*
 * What the scheduler did, step by step: its tracepoints go through a span tracker, and come out
 * with their threads and their durations. A duration is unknown unless both of its ends were
 * recorded, and nothing was lost between them.
 *
 * The holder releases the timeline before the pipeline. `step` is called by one thread at a time,
 * in time order. A step's pointers last for the call, but names as long as the timeline.
 */
#pragma once

#include "analysis/sched/events.h"
#include "analysis/sched/stacks.h"
#include "timing/spans.h"

#define SCHED_UNKNOWN UINT64_MAX

/* How a thread came to have its CPU. In nanoseconds, or SCHED_UNKNOWN. */
struct sched_arrival {
	uint64_t time;
	uint64_t waited; /* since it last had one */
	uint64_t delay; /* since it could run */
	uint64_t before_move; /* the part of the delay before its last migration */
	int32_t priority;
	bool has_priority;
};

struct sched_thread {
	struct tracked_thread base;
	uint32_t number; /* from 0, in order of appearance; the idle task's is 0 */
	int32_t parent; /* or -1 */
	const char *name; /* untrusted */
	bool is_watched; /* its own events were recorded, and not only mentions by other tasks */
	struct sched_arrival arrival; /* at its present run */
	uint64_t left_at, moved_at; /* 0 if unknown */
};

enum sched_step_kind { STEP_SWITCH, STEP_WAKEUP, STEP_MIGRATION, STEP_RUNTIME };

struct sched_step {
	enum sched_step_kind kind;
	uint32_t cpu;
	uint64_t time;
	/*
	 * The thread that leaves the CPU, wakes or moves the other, or has run; and the one that
	 * comes, is woken or is moved. Where only tasks were watched, a switch may lack either.
	 */
	const struct sched_thread *thread, *other;
	const struct ordered_event *event;
	uint64_t ran; /* by `thread`; may be SCHED_UNKNOWN */
	char state[2]; /* in which it leaves, as a text of one letter */
};

struct sched_cpu {
	struct sched_thread idle;
	uint32_t running; /* the number of the thread that its last switch brought */
	uint64_t last_switch; /* 0 before the first */
};

/* A thread that was looked up lately. No thread has the id 0. */
struct sched_recent {
	int32_t tid;
	uint32_t number;
};

enum { SCHED_RECENT_THREADS = 256 };

/* The user sets the members above the blank line. */
struct sched_timeline {
	void *context;
	MUST_USE struct error *(*step)(void *context, const struct sched_step *step);
	unsigned kinds; /* a bit for each kind of step that is wanted */
	bool wants_priorities;
	uint64_t stack_depth; /* 0 for no stacks */

	const struct pipeline *pipeline;
	struct sched_events events;
	struct sched_stacks stacks;
	struct span_tracker tracker; /* of struct sched_thread */
	struct sched_recent recent[SCHED_RECENT_THREADS]; /* by the low bits of the id */
	VEC(struct sched_cpu) cpus;
	struct textset names;
	MAP(int32_t) tid_of_local; /* where the recorder was in a pid namespace */
	bool in_namespace;
	uint64_t first_switch, last_switch;
	uint64_t switches,
		gaps; /* a gap: what left a CPU is not what had come, and no loss says why */
};

/* Then ordered_events_read on `events.reader` runs it. */
MUST_USE struct error *sched_timeline_open(struct sched_timeline *timeline,
					   const struct pipeline *pipeline);
/* What the recording leaves out. */
void sched_timeline_explain(const struct sched_timeline *timeline, struct notes *notes);
void sched_timeline_release(struct sched_timeline *timeline);

/* Of the thread that leaves, is woken or is moved; -1 if unknown. */
int32_t sched_event_priority(const struct sched_timeline *timeline,
			     const struct ordered_event *event);
/* Where the thread was as it left, as "inner <- outer"; or NULL. */
const char *sched_event_stack(const struct sched_timeline *timeline,
			      const struct ordered_event *event);

static inline bool sched_is_idle(const struct sched_thread *thread)
{
	return !thread->number;
}

/* Not the idle task. The pointer lasts until the next step. */
static inline struct sched_thread *sched_thread_numbered(const struct sched_timeline *timeline,
							 uint32_t number)
{
	return (struct sched_thread *)timeline->tracker.threads.entries + (number - 1);
}

/* The item with that index in a vector, which grows by zeroed ones. NULL without memory. */
#define sched_item(vec, index)                                         \
	({                                                             \
		bool has_room_ = true;                                 \
		while (UNLIKELY((vec)->count <= (index)) && has_room_) \
			has_room_ = vec_add(vec);                      \
		has_room_ ? &(vec)->items[index] : NULL;               \
	})
