/* The main thread of a running recording: it drains the rings, and obeys signals and commands. */
#pragma once

#include "capture/watch.h"
#include "record/run/repeats.h"
#include "record/run/writer_thread.h"
#include "record/session/off_cpu.h"

/*
 * Returns when the recording has ended, with the events off and every record sent to the writer
 * thread. *interrupt is the signal that ended it, or 0.
 */
MUST_USE struct error *collector_run(struct session *session, struct watch *watch,
				     struct writer_thread *writer_thread, struct repeats *repeats,
				     struct watch_marks *marks, int *interrupt);
