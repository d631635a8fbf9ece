/*
 * Inheritance for probes. The kernel's own must not be used: at each fork or clone it would read
 * the probe's name again, through a pointer that means nothing in the target, and fail the call.
 * So each new task is held while it gets "heirs": descriptors of its own, each modelled on one of
 * the target's first thread. Their counts and samples pass for the model's.
 *
 * The opened events own this, and do not change while it exists. It has a thread of its own, and
 * any thread may make the calls. All but the first do nothing with NULL.
 */
#pragma once

#include "base/buffer.h"
#include "base/notes.h"
#include "capture/opened_events.h"

/* Once the events are open, and their rings if they have any. Sets `heirs`, if any are needed. */
MUST_USE struct error *probe_heirs_start(struct opened_events *events, bool has_rings);
void probe_heirs_free(struct probe_heirs *heirs);

void probe_heirs_enable(struct probe_heirs *heirs, size_t event, bool enable);
/* Adds the readings of the descriptor's heirs. */
void probe_heirs_read(struct probe_heirs *heirs, const struct descriptor *model,
		      struct counter_reading *sum);
/* Gives the heirs' records their models' ids. `records` has whole records from `from` on. */
void probe_heirs_rename(struct probe_heirs *heirs, struct buffer *records, size_t from);
/* Notes on the tasks that went without, or had to wait long. */
void probe_heirs_explain(struct probe_heirs *heirs, struct notes *notes);
/* How many tasks have had heirs. */
size_t probe_heirs_count_tasks(struct probe_heirs *heirs);
