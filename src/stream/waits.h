/*
 * Turns the switches of `record --off-cpu` into timed samples: one for each wait, with the stack at
 * which the thread left the CPU. A wake-up ends a sleep, and begins a wait for a CPU with the same
 * stack. abi/off_cpu.h says what such a recording holds.
 *
 * The stream owns this state, and only the thread that reads its next window uses it.
 */
#pragma once

#include "stream/stream.h"
#include "timing/thread_table.h"

struct wait_events {
	bool present; /* the rest means nothing without this */
	bool follows_heirs; /* a thread that is forked has its switches recorded */
	uint32_t switches, clock; /* the clock may be KEY_NONE */
	uint32_t shown_as[TIME_CATEGORIES]; /* KEY_NONE for unsampled time that is not shown */
	uint64_t clock_period;
	struct wait_causes causes; /* its fields are for a recording whose waits have causes */
};

/* If the recording holds waits: renames or adds events, and makes the stored ones look unused. */
MUST_USE struct error *wait_events_derive(struct recording *recording, enum off_cpu_view view,
					  struct wait_events *out);

struct waits {
	struct wait_events events;
	const struct recording *recording;
	struct stream_counts *counts;
	struct window *window; /* the one that is being made */
	struct thread_table threads;
	VEC(int32_t) borrowers; /* threads whose sample lies in that window */
	/* By the tracepoints' ids, if the recorder was in a namespace where those differ. */
	MAP(int32_t) tids;
	bool ids_differ;
	bool marked; /* the recorder says when it watched; otherwise the records have to */
	uint64_t watching_since; /* every switch is being recorded; 0 while not */
	uint64_t newest;
	uint64_t oversampled; /* by which some threads' samples exceed their time on the CPU */
};

void waits_init(struct waits *waits, const struct recording *recording,
		struct stream_counts *counts);
void waits_release(struct waits *waits);

/* Whether records of this type must be among the items. */
static inline bool waits_depend_on(uint32_t type)
{
	return type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE || type == RECORD_FORK ||
	       type == RECORD_EXIT || type == RECORD_COMM;
}

/*
 * Takes the samples of switches out of the window's items, which are in time order, and adds the
 * waits that end in it. With `keeps_records`, the items that are not samples stay.
 */
MUST_USE struct error *waits_make(struct waits *waits, struct window *window,
				  struct record_refs *spare, bool keeps_records);
/* Frees what the window's waits own. */
void waits_clear(struct window *window);
