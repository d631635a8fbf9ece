/*
 * Waits for a program's own locks, from the sleeps in futex(2) that `record --off-cpu` holds. A
 * lock's holder is taken to be whoever woke the waiter, since releasing a lock does that.
 *
 * One thread calls this, and keeps the summary and the notes.
 */
#pragma once

#include "analysis/lock/summary.h"

/* Runs the pipeline. The notes say what the recording lacks. */
MUST_USE struct error *user_locks_read(struct pipeline *pipeline, struct lock_summary *summary,
				       struct notes *notes);
