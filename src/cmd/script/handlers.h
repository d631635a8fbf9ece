/*
 * script -s and -g: Python scripts with handlers, as perf runs them, but in the user's own python3,
 * which is a child process. These functions are for the main thread.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "cmd/cli/command.h"

struct handlers_request {
	const char *script; /* the file to run, or NULL */
	bool generates, lists_languages;
};

/* They fill a struct handlers_request. */
extern const struct option handlers_options[];

static inline bool handlers_are_wanted(const struct handlers_request *request)
{
	return request->script || request->generates || request->lists_languages;
}

/* Opens the recording too. The operands are the script's arguments, and its status is ours. */
MUST_USE struct error *handlers_run(const struct handlers_request *request,
				    struct pipeline_options *input, struct invocation *invocation);
