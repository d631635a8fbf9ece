/* The options of every command that reads samples from a recording. */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "cmd/cli/command.h"

/* For a struct pipeline_options. --dsos has no letter here: perf's commands differ. */
extern const struct option input_options[];
/* The part of them that suits a command with several recordings too. */
extern const struct option input_common_options[];
/* For a field of type struct guest_files. */
extern const struct option guest_options[];

/* For an option that asks for what is done anyway. */
MUST_USE struct error *accept_default(void *unused, const char *value);
MUST_USE struct error *input_parse_names(void *textset, const char *list);
MUST_USE struct error *input_parse_numbers(void *ranges, const char *list);
/* From 0 to 100, into a double. */
MUST_USE struct error *input_parse_percent(void *share, const char *text);

/* With no -i, reads a pipe on standard input, or else perf.data. */
MUST_USE struct error *input_open(struct pipeline_options *options, struct invocation *invocation,
				  struct pipeline **out);
/* The same, for a recording whose notes are kept apart from the invocation's. */
MUST_USE struct error *input_open_with_notes(struct pipeline_options *options,
					     const struct invocation *invocation,
					     struct notes *notes, struct pipeline **out);
const char *input_default_path(void);

/* For SCOPED(pipeline_options). */
static inline void pipeline_options_release(struct pipeline_options *options)
{
	filter_release(&options->filter);
}
