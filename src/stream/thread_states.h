/*
 * Which threads run and which wait, as far as a recording has told. It is given the facts in time
 * order, and adds each wait to a window as it ends.
 */
#pragma once

#include "stream/wait_events.h"

struct followed_thread;

/* Set `events`, and zero the rest. */
struct thread_states {
	struct wait_events events;
	struct window *window; /* set these two before each window's facts */
	struct stream_counts *counts;

	struct keyset tids;
	VEC(struct followed_thread) threads; /* beside the tids */
	VEC(uint32_t) borrowers; /* threads whose sample lies in the current window */
	bool watching; /* every switch is being recorded */
	uint64_t watching_since;
	uint64_t oversampled; /* by which some threads' samples exceed their time on the CPU */
};

void states_release(struct thread_states *states);

void states_start_watching(struct thread_states *states, uint64_t time);
/* Ends the waits that are under way. */
MUST_USE struct error *states_stop_watching(struct thread_states *states, uint64_t time);

enum thread_news {
	NEWS_BORN,
	NEWS_EXECUTED,
	NEWS_ENDED,
	NEWS_LISTED, /* it is watched */
	NEWS_FOUND_ASLEEP, /* with a sample */
	/* From here on, they come only while the events are on. */
	NEWS_SWITCHED_IN,
	NEWS_TICKED, /* the clock took a sample */
	NEWS_LEAVING, /* with a sample */
	NEWS_BLOCKED,
	NEWS_PREEMPTED,
};

struct thread_fact {
	enum thread_news news;
	struct sample where; /* its thread, time, CPU and period */
	const uint8_t *record;
};

MUST_USE struct error *states_take(struct thread_states *states, const struct thread_fact *fact);
/* Copies the samples that are still needed, before their window goes. */
MUST_USE struct error *states_leave_window(struct thread_states *states, bool swapped);

static inline MUST_USE struct error *window_add(struct window *window, struct record_ref item,
						struct wait wait)
{
	TRY_ALLOC(vec_push(&window->items.list, item) && vec_push(&window->waits, wait));
	return NULL;
}
