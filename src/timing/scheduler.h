/*
 * The one model of the scheduler: what a thread is doing, as far as a recording has told. Each
 * event ends the thread's time in one state, and begins the next.
 *
 * Nothing here allocates. One thread at a time may advance a tracked thread.
 */
#pragma once

#include "maps/map_history.h"
#include "perfdata/sample.h"
#include "perfdata/sideband.h"

enum thread_state {
	THREAD_UNKNOWN, /* before its first event, and after a loss */
	THREAD_RUNNING,
	THREAD_BLOCKED, /* it gave up the CPU */
	THREAD_RUNNABLE, /* it was born or woken, and waits for a CPU */
	THREAD_PREEMPTED, /* it lost the CPU, and waits to have it back */
};

enum thread_event_kind {
	/* These show that the thread was running until then. */
	THREAD_RUNS,
	THREAD_WORKS, /* as no exiting thread does: if its id's holder has ended, it is a new one */
	THREAD_BLOCKS,
	THREAD_IS_PREEMPTED,
	THREAD_ENDS,
	/* This shows that it was not. */
	THREAD_SWITCHES_IN,
	/* These happen to it, perhaps on another CPU. */
	THREAD_IS_WOKEN,
	THREAD_IS_BORN,
	THREAD_EVENTS_LOST, /* on that CPU, of any threads */
};

struct thread_event {
	uint64_t time;
	struct task_id task;
	uint32_t cpu;
	enum thread_event_kind kind;
};

enum span_outcome {
	SPAN_WHOLE,
	SPAN_BROKEN, /* the next event does not fit, so the one that ended it is missing */
	SPAN_LOST, /* records were lost meanwhile */
	SPAN_UNFINISHED, /* its thread ended */
};

/* A thread's time in one state. */
struct state_span {
	uint64_t start, duration;
	enum thread_state state;
	enum span_outcome outcome;
};

enum { SPAN_KEY_WORDS = 2 };

/* Something that a thread did from one event to another, such as a VM exit. */
struct span {
	uint64_t start, duration;
	uint64_t key[SPAN_KEY_WORDS]; /* spans of equal keys are summed */
};

struct tracked_thread {
	struct task_id task;
	enum thread_state state;
	uint64_t since; /* when that state began, or up to when it has been counted */
	uint64_t last_time; /* of its last event of its own; 0 before the first */
	uint32_t last_cpu;
	bool ended;
	bool is_pinned; /* set by the user while the thread cannot change CPUs without an event */
	bool in_span;
	struct span span; /* see timing/spans.h */
};

/* `where` is the record's head or trailer. True for a sample, switch, fork, exit or loss. */
static ALWAYS_INLINE bool thread_event_read(const struct record *record, const struct sample *where,
					    struct thread_event *out)
{
	struct task_record task;

	*out = (struct thread_event){ .time = where->time,
				      .task = { where->pid, where->tid },
				      .cpu = where->cpu };
	switch (record->type) {
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		out->kind = !(record->misc & MISC_SWITCH_OUT)	   ? THREAD_SWITCHES_IN
			    : record->misc & MISC_SWITCH_PREEMPTED ? THREAD_IS_PREEMPTED
								   : THREAD_BLOCKS;
		return true;
	case RECORD_LOST:
		out->kind = THREAD_EVENTS_LOST;
		return true;
	case RECORD_FORK:
	case RECORD_EXIT:
		if (!task_record_read(record, &task))
			return false;
		out->kind = record->type == RECORD_FORK ? THREAD_IS_BORN : THREAD_ENDS;
		out->task = (struct task_id){ task.pid, task.tid };
		return true;
	default:
		return record->type == RECORD_SAMPLE;
	}
}

/* The thread's time in its state that has not been returned before. The state goes on. */
static inline struct state_span thread_span_until(struct tracked_thread *thread, uint64_t time)
{
	struct state_span span = { .start = thread->since, .state = thread->state };

	thread->since = MAX(thread->since, time);
	span.duration = thread->since - span.start;
	return span;
}

/* Returns the span that the event ends. A thread that is first seen running has run all along. */
static inline struct state_span thread_advance(struct tracked_thread *thread,
					       const struct thread_event *event)
{
	struct state_span span = thread_span_until(thread, event->time);
	enum thread_event_kind kind = event->kind;

	if (kind < THREAD_IS_WOKEN) {
		if (span.state == THREAD_UNKNOWN && kind != THREAD_SWITCHES_IN)
			span.state = THREAD_RUNNING;
		if ((span.state == THREAD_RUNNING) == (kind == THREAD_SWITCHES_IN))
			span.outcome = SPAN_BROKEN;
		thread->state = kind == THREAD_BLOCKS	      ? THREAD_BLOCKED
				: kind == THREAD_IS_PREEMPTED ? THREAD_PREEMPTED
							      : THREAD_RUNNING;
		thread->last_time = event->time;
		thread->last_cpu = event->cpu;
	} else if (kind == THREAD_IS_BORN || span.state == THREAD_BLOCKED ||
		   span.state == THREAD_UNKNOWN) {
		thread->state = THREAD_RUNNABLE;
	}
	/* A record that is out of order may begin a state, but never makes time count twice. */
	if (thread->state != span.state || span.outcome == SPAN_BROKEN || kind == THREAD_IS_BORN)
		thread->since = event->time;
	thread->ended = kind == THREAD_ENDS;
	return span;
}
