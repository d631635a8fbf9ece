/* The main thread of a running recording: it drains the rings, and obeys signals and commands. */
#pragma once

#include "capture/watch.h"
#include "record/repeats.h"
#include "record/scribe.h"
#include "record/switches.h"

/* Switches on whatever does not wait for an exec, a delay or a command. */
void collector_switch_on(const struct session *session);
/*
 * Returns when the recording has ended, with the events off and every record sent to the scribe.
 * *interrupt is the signal that ended it, or 0.
 */
struct error *collector_run(struct session *session, struct watch *watch, struct scribe *scribe,
			    struct repeats *repeats, struct watch_marks *marks, int *interrupt);
/* Once no thread of the target writes to the rings: adds a note, unless they have just ended. */
void collector_explain_hangup(const struct session *session, struct notes *notes);
