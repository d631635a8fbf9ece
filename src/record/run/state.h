/*
 * The inside of a recorder, for recorder.c and collector.c. The main thread owns all of it, but for
 * the time from writer_thread_start to writer_thread_join. Then `output` and `writer` belong to the
 * writer thread, apart from the CPU meter and the fields that writer_thread.h marks as shared.
 */
#pragma once

#include "capture/left_out.h"
#include "capture/watch.h"
#include "record/run/call_trigger.h"
#include "record/run/repeats.h"
#include "record/run/writer_thread.h"
#include "record/session/off_cpu.h"

struct recorder {
	struct session session;
	struct record_output output;
	struct writer_thread writer;
	struct watch watch;
	struct opened_events triggers;
	struct workload workload;
	struct left_out left_out;
	struct repeats repeats;
	struct runtimes runtimes; /* the writer thread's too, in that time */
	struct off_cpu_marks marks;
	struct call_trigger call_trigger;
	struct notes *notes;
	int interrupt; /* the signal that ended the recording, or 0 */
};

/* Returns when the recording has ended, with the events off and every record sent to the writer. */
MUST_USE struct error *collector_run(struct recorder *recorder);
