/*
 * Waits for the kernel's locks, from the tracepoints lock:contention_begin and contention_end. One
 * thread calls these, and keeps the summary and the losses.
 */
#pragma once

#include "analysis/lock/summary.h"
#include "timing/losses.h"

/* Whether a wait can have this type, or one of its variants. */
bool kernel_lock_type_exists(const char *name);
/*
 * Runs a pipeline that was opened after ordered_events_prepare. `losses` are those of an earlier
 * pass, or none; they come back with what this one has seen.
 */
MUST_USE struct error *kernel_locks_read(struct pipeline *pipeline, struct losses *losses,
					 struct lock_summary *summary);
void kernel_locks_explain(const struct lock_summary *summary, struct notes *notes);
