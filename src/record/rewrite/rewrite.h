/*
 * Copies a recording of any form, whole or not, into one that perf reads. The copy is never
 * compressed. Records that would make perf give up are left out, with a note. No state outlasts a
 * call, and the caller owns the output file.
 */
#pragma once

#include "base/progress.h"
#include "perfdata/output_file.h"
#include "record/rewrite/jit_injection.h"

struct rewrite_request {
	const char *input;
	bool force; /* read another user's file */
	bool no_command_lines; /* leave out those of processes, and the recorder's own */
	const struct system *system; /* has the tracepoint formats, if the recording lost its own */
	struct jit_injection *injection; /* loaded; or NULL */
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
