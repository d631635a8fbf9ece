/*
 * The children that the processes of -p had before the measurement began. They inherit no events,
 * and in many a server they do all the work. The caller owns the struct, which starts zeroed, and
 * uses it on one thread.
 */
#pragma once

#include "base/notes.h"
#include "capture/target.h"
#include "os/process_tree.h"

struct left_out {
	struct process_tree before; /* the chosen ones are left out; empty if there are none */
};

DEFINE_RELEASE(left_out, process_tree, before)

/* Call it just before the events are opened. It lists the target's threads anew. */
MUST_USE struct error *left_out_find(struct left_out *left_out, const struct system *system,
				     struct target *target);
/* Names those that have worked since, unless it is little beside the target's own work. */
void left_out_explain(const struct left_out *left_out, const struct system *system,
		      const struct target *target, struct notes *notes);
/* Adds a process to a list in a note. Past the first few it only ends the list, once. */
void spell_process(struct buffer *list, size_t index, size_t count, int32_t pid, const char *name);
