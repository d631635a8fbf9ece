/*
 * Copies a recording of any form, whole or not, into one that perf reads. The copy is never
 * compressed. Records that would make perf give up are left out, with a note. No state outlasts a
 * call, and the caller owns the output file.
 */
#pragma once

#include "base/progress.h"
#include "perfdata/output_file.h"
#include "perfdata/recording.h"
#include "record/rewrite/jit_injection.h"

/* Changes a recording as it is copied. Only `edit` must be set. */
struct record_editor {
	void *context;
	/* Appends what takes the place of a valid record, if anything. `event` may be NULL. */
	MUST_USE struct error *(*edit)(void *context, const struct recorded_event *event,
				       const struct record *record, struct buffer *out);
	void (*edit_attr)(struct event_attr *attr);
	bool (*keeps_feature)(enum feature feature);
	const struct buffer *build_ids; /* in the place of the recording's list */
};

struct rewrite_request {
	const char *input;
	bool force; /* read another user's file */
	bool no_command_lines; /* leave out those of processes, and the recorder's own */
	const struct system *system; /* has the tracepoint formats, if the recording lost its own */
	struct jit_injection *injection; /* loaded; or NULL */
	const struct record_editor *editor; /* or NULL */
	struct notes *notes;
	struct progress *progress; /* may be NULL */
};

struct rewrite_result {
	uint64_t samples, size;
};

/* As output_file_create_draft, but it refuses a path whose use would replace the input. */
MUST_USE struct error *rewrite_create_output(const char *input, const char *path,
					     struct output_file *out);
MUST_USE struct error *rewrite(const struct rewrite_request *request,
			       const struct output_file *output, struct rewrite_result *result);
