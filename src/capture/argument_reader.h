/*
 * Reads what the arguments of system calls point to, while the calls are made, by the BPF programs
 * of capture/bpf/syscalls.bpf.c. Their messages are the samples of one more event, so a recording
 * holds them like any others.
 *
 * The caller owns the struct, which outlives the opened events. One thread makes the calls.
 */
#pragma once

#include "capture/bpf/loader.h"
#include "capture/opened_events.h"
#include "syscalls/selection.h"

/* The user sets `selection`, `entries` and `skips_command_lines`. */
struct argument_reader {
	const struct syscall_selection *selection;
	/* Places in the list of events: of raw_syscalls:sys_enter, and of the messages. */
	size_t entries, output;
	bool skips_command_lines;
	struct loaded_bpf *bpf;
	VEC(int) carriers; /* events that hold the programs to their tracepoints */
};

/*
 * Loads the programs, which have no target yet. The error says why arguments cannot be read here,
 * and then what to do.
 */
MUST_USE struct error *argument_reader_load(struct argument_reader *reader, struct event_list *list,
					    const struct target_request *target);
/* Appends the event of a loaded reader's messages. */
MUST_USE struct error *argument_reader_add_event(struct argument_reader *reader,
						 struct event_list *list);
/* Once the events are open and have their rings: gives the programs the same target. */
MUST_USE struct error *argument_reader_start(const struct argument_reader *reader,
					     const struct opened_events *opened);
void argument_reader_release(struct argument_reader *reader);
