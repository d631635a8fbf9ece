/*
 * A recording's samples as the lines of `perf script`, in time order. Workers format slices side by
 * side, and each writes its slice when that one's turn comes. Call these functions from the thread
 * that owns the pipeline; nothing that they allocate outlives them.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/buffer.h"
#include "view/script/fields.h"

/* A file for the samples of some events, in place of the one output. */
struct event_dump {
	const char *name;
	int fd;
	uint64_t samples;
	struct buffer text; /* what its owner has yet to write, once view_script has returned */
};

struct script_options {
	struct field_request fields;
	bool nanoseconds, relative_time, delta_time;
	bool hide_call_graph, full_source_path, kernel_path, colored;
	bool narrow; /* perf's -L: less room for the command and the CPU */
	struct event_dump *const *dumps; /* by event; or NULL */
	/* Which other records are shown among the samples. */
	bool tasks, mmaps, switches, losses, rounds, namespaces, cgroups, bpf, text_pokes;
};

/* Sets what the pipeline must deliver for these options. Call it before opening that. */
void script_prepare(const struct script_options *options, struct stream_options *stream);
/* Runs the pipeline. Nothing is written if the fields do not suit the events. */
MUST_USE struct error *view_script(struct pipeline *pipeline, const struct script_options *options,
				   struct buffer *preamble, struct notes *notes, int fd);
