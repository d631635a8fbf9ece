/*
 * --off-cpu: the events that it needs, and the marks that say when they were on. A mark is a
 * made-up switch record of thread 0. Without them a reader could not tell a long wait from the end
 * of the recording. The main thread owns struct off_cpu_marks, which the session outlives; the
 * other functions keep no state.
 */
#pragma once

#include "record/session/session.h"

/* Appends a clock if the list has none, and then the event that samples switches. */
MUST_USE struct error *off_cpu_add_events(struct event_list *list);
/* The options as far as they concern an event that the user did not ask for. */
struct record_settings off_cpu_settings(const struct record_settings *settings);

/* The clock of the kernel's records, which ignores this process's time namespace. */
struct kernel_clock {
	int id;
	int64_t offset;
};

struct kernel_clock kernel_clock_of(const struct session *session);
uint64_t kernel_clock_now(struct kernel_clock clock);

/* Says that the thread's switches are recorded: if none comes, it sleeps. */
void off_cpu_list_thread(const struct session *session, struct thread_id thread,
			 struct buffer *out);

/* Says that every switch is being recorded at that time, or that this stops there. */
void off_cpu_mark(const struct session *session, uint64_t time, bool on, struct buffer *out);

/* The marks that have not been put into a round yet. */
struct off_cpu_marks {
	const struct session *session; /* NULL without --off-cpu: then the calls do nothing */
	struct kernel_clock clock;
	bool on;
	struct buffer pending;
};

/* Call it once the events that do not wait for a delay are on. */
void off_cpu_marks_init(struct off_cpu_marks *marks, const struct session *session);
void off_cpu_marks_release(struct off_cpu_marks *marks);
/* Call it after switching the events on, and before switching them off. */
void off_cpu_marks_set(struct off_cpu_marks *marks, bool on);
/* Call it before the rings are drained. Moves the marks, with one for the present, to `out`. */
void off_cpu_marks_take(struct off_cpu_marks *marks, struct buffer *out);
