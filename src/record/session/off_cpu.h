/*
 * --off-cpu: the marks that say when the events were on. A mark is a made-up switch record of
 * thread 0. Without them a reader could not tell a long wait from the end of the recording. The
 * main thread owns struct off_cpu_marks, which the session outlives; any thread may call
 * off_cpu_mark.
 */
#pragma once

#include "record/session/session.h"

/* Says that every switch is being recorded at that time, or that this stops there. */
void off_cpu_mark(const struct session *session, uint64_t time, bool on, struct buffer *out);

/* The marks that have not been put into a round yet. */
struct off_cpu_marks {
	const struct session *session; /* NULL without --off-cpu: then the calls do nothing */

	bool on;
	struct buffer pending; /* the owner releases it */
};

/* Call it once the events that do not wait for a delay are on. */
void off_cpu_marks_init(struct off_cpu_marks *marks, const struct session *session);

/* Call it after switching the events on, and before switching them off. */
void off_cpu_marks_set(struct off_cpu_marks *marks, bool on);
/* Call it before the rings are drained. Moves the marks, with one for the present, to `out`. */
void off_cpu_marks_take(struct off_cpu_marks *marks, struct buffer *out);
