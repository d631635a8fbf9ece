/*
 * Waits for whatever comes next in a measurement: a signal, the end of the workload or the target,
 * a command through --control, a deadline, or data in a ring. The caller owns the struct, and what
 * it points to outlives it. It is for the main thread, whose signal mask it changes.
 */
#pragma once

#include <poll.h>

#include "base/clock.h"
#include "base/notes.h"
#include "capture/control.h"
#include "capture/workload.h"

enum watch_cause {
	WATCH_DEADLINE,
	WATCH_DATA, /* see the `revents` of `data` */
	WATCH_END, /* of the workload or, without one, of the target's threads */
	WATCH_INTERRUPT, /* SIGINT, SIGTERM or SIGHUP: see `signal_number` */
	WATCH_SNAPSHOT, /* SIGUSR2, or the command "snapshot" */
	/* Commands. Each is acknowledged at the next wait or the release, so act on it first. */
	WATCH_ENABLE, /* see `event_name` */
	WATCH_DISABLE,
	WATCH_STOP,
};

struct watch {
	/* The caller sets these; all but the first may stay zero. */
	struct workload *workload; /* a zeroed one for none */
	const struct target *target;
	struct pollfd *data;
	size_t data_count;

	sigset_t watched;
	sigset_t former_mask; /* for workload_setup */
	int signal_number; /* of the last interrupt */
	bool from_kernel; /* the last signal was sent by the kernel, as Ctrl-C is */
	const char *event_name; /* the one event that the last command named, or NULL */

	const struct system *system;
	struct notes *notes;
	struct control control;
	char line[CONTROL_LINE_MAX];
	VEC(struct pollfd) polled;
	uint64_t next_target_check;
	int signals;
	bool active, owes_ack;
};

/*
 * From here on the signals above wait for watch_next, and SIGPIPE and SIGXFSZ leave it to the write
 * to fail. Call it before workload_prepare. `control` is the text of --control, or NULL.
 */
MUST_USE struct error *watch_init(struct watch *watch, const struct system *system,
				  const char *control, struct notes *notes);
MUST_USE struct error *watch_next(struct watch *watch, uint64_t deadline, enum watch_cause *out);
/* Signals that came too late for watch_next are dropped. A zeroed watch needs no release. */
void watch_release(struct watch *watch);
/* The interrupt that has come already, or 0. Does not wait. */
int watch_take_interrupt(struct watch *watch);
/* While it is suspended, interrupts have their usual effect. For a wait that cannot be watched. */
void watch_suspend(const struct watch *watch, bool suspended);
