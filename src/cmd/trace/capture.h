/*
 * Which events `trace` and `trace record` open. The command owns the struct, which must not move
 * once it is prepared, and uses it on the main thread.
 */
#pragma once

#include "analysis/trace/tracer.h"
#include "capture/argument_reader.h"
#include "cmd/record/request.h"

struct trace_capture {
	struct record_request record;
	struct tracer_query query;
	bool names_syscalls; /* the last -e did */
	enum choice syscalls;
	enum tracer_faults faults;
	bool no_strings, kernel_frames, runtime;
	struct argument_reader reader;
};

/* They fill a struct trace_capture. */
extern const struct option trace_capture_options[];
extern const struct command command_trace_record;

/* Completes the events and the settings. `wants_texts`: something would show what BPF reads. */
MUST_USE struct error *trace_capture_prepare(struct trace_capture *capture, bool wants_texts,
					     struct notes *notes);
void trace_capture_release(struct trace_capture *capture);
