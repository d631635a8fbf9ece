/*
 * Tells whether counters covered a process's whole life. They end early at the exec of a program
 * that the user may not trace, and a daemon outlives them. Counters have no ring to say so. A
 * lifeline is one more event on the process, which counts nothing, and hangs up when no task has
 * it any more. The caller owns the struct, and uses it on one thread. A zeroed one says nothing.
 */
#pragma once

#include <poll.h>

#include "base/notes.h"
#include "capture/workload.h"

#define UNTRACEABLE_CURE \
	"To measure such a program, run tacho as the user that it runs as, and without sudo in the command."
#define SURVIVOR_CURE \
	"Keep a daemon in the foreground, or attach to it with -p PID --tree once it runs."

struct lifeline {
	struct pollfd poll; /* for the caller to wait on */
	int fd;
	int32_t pid;
	bool inherited; /* by a command's children, so each of their exits wakes who waits on it */
	bool of_command;
	void *page; /* only a mapped event can be polled */
	int clock; /* an event that only keeps the time of the command and its children; or -1 */
	bool cut; /* it hung up while the process ran on */
};

/*
 * To a command that has not started, or else to the target's first process. If there is none, or
 * the kernel refuses, the lifeline stays zeroed.
 */
void lifeline_attach(struct lifeline *lifeline, const struct target *target,
		     const struct workload *workload);
/* Call it when `poll` has fired. It will not fire again. */
void lifeline_note_hangup(struct lifeline *lifeline);
/* Whether the workload has ended by itself, and left processes running. */
bool lifeline_has_survivors(const struct lifeline *lifeline, const struct workload *workload);
/* Notes on counts that ended before the workload did, once the workload has been waited for. */
void lifeline_explain(const struct lifeline *lifeline, const struct workload *workload,
		      struct notes *notes);
void lifeline_release(struct lifeline *lifeline);
