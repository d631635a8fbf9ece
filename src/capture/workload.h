/*
 * The command that is measured. It is forked first and held, so that events can be opened on it
 * before it execs. The caller owns the struct, and the command line outlives it. One thread makes
 * all the calls.
 */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "capture/target.h"

enum { STATUS_SIGNAL_BASE = 128 };

/* A zeroed workload stands for none, and the calls do nothing with it. */
struct workload {
	pid_t pid;
	const char *name;
	int gate; /* a byte through it lets the child exec; an errno value comes back on failure */
	bool started, ended;
	bool stopped_by_us; /* it did not end by itself */
	int wait_status; /* these two once it has ended */
	struct rusage usage;
};

/* For the times in `usage`. */
static inline uint64_t nanoseconds_of_timeval(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

struct workload_setup {
	char **command; /* NULL for none */
	const char *variable; /* is set to 1 in its environment; or NULL */
	const sigset_t *signal_mask; /* what the command starts with: see struct watch */
	bool output_to_stderr; /* our standard output carries a recording, or tables */
	bool off_terminal; /* we draw on the terminal: the command gets /dev/null in its place */
};

/* Forks. A TARGET_COMMAND target gets the child as its only thread. */
MUST_USE struct error *workload_prepare(struct workload *workload,
					const struct workload_setup *setup, struct target *target);
/* Lets it exec, and returns when it has. The error says why it could not. */
MUST_USE struct error *workload_start(struct workload *workload);
/* Whether it has ended. Does not wait. */
bool workload_poll(struct workload *workload);
/* Asks it to end, unless it has ended or was asked before. Does not wait. */
void workload_signal(struct workload *workload, int signal_number);
/* The same for a signal that we received, unless the terminal has sent it to the command too. */
void workload_relay(struct workload *workload, int signal_number, bool from_kernel);
/* Asks it to end, and waits. It may take its time to shut down; a further interrupt kills it. */
void workload_stop(struct workload *workload, int signal_number);
/* As a shell gives it: 128 plus the signal that killed it. 0 if workload_stop ended it. */
int workload_exit_status(const struct workload *workload);
/* A child that was never started is dismissed; one that still runs is stopped. */
void workload_release(struct workload *workload);
