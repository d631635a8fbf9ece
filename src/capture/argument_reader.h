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

enum { HOOK_ENTER, HOOK_EXIT, HOOK_BIRTH, HOOK_EXEC, HOOK_END, HOOKS };

/* The user sets `selection`, and the first two `hooks`. */
struct argument_reader {
	const struct syscall_selection *selection;
	size_t hooks[HOOKS]; /* the events that carry the programs, by their place in the list */
	size_t output;
	struct loaded_bpf *bpf;
};

/* The error says why arguments cannot be read here, and then what to do. */
MUST_USE struct error *argument_reader_load(struct argument_reader *reader,
					    const struct target_request *target);
/* Appends the events that a loaded reader needs. */
MUST_USE struct error *argument_reader_add_events(struct argument_reader *reader,
						  struct event_list *list);
/* Once those are open and have their rings. The programs run until the events are closed. */
MUST_USE struct error *argument_reader_start(const struct argument_reader *reader,
					     const struct opened_events *opened);
void argument_reader_release(struct argument_reader *reader);
