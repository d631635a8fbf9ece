/*
 * The births, execs, switches and ends of a recording's threads, and its losses, kept for a reader
 * that wants them all at once. They stand in the file's order until that reader sorts them.
 *
 * A zeroed log is empty, and its holder releases it. One thread at a time may use it.
 */
#pragma once

#include "base/vec.h"
#include "timing/scheduler.h"

struct thread_log {
	/* An exec is THREAD_WORKS. The recorder's marks are switches of WATCH_MARK_TID. */
	VEC(struct thread_event) events;
	bool has_switches; /* of threads */
};

/* For any of the kernel's records but samples; `where` is its trailer. False without memory. */
MUST_USE bool thread_log_add(struct thread_log *log, const struct record *record,
			     const struct sample *where);

DEFINE_RELEASE(thread_log, vec, events)
