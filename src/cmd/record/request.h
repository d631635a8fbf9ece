/*
 * record's command line, for every command that makes a recording. The command owns the request,
 * and uses it on the main thread. Its table of options is in options.c.
 */
#pragma once

#include "cmd/cli/command.h"
#include "events/events.h"
#include "record/session/settings.h"

/* The options that each add a field to every sample. */
struct field_flags {
	bool data, phys_data, data_page_size, code_page_size, mem_info, weight, transaction;
	bool cpu, period, raw, identifier;
};

struct record_request {
	struct record_settings settings;
	struct event_list events, triggers;
	struct field_flags fields;
	bool timestamps, timestamp_boundary, quiet, dry_run;
	bool group, per_thread, kcore;
	bool is_scratch; /* the file is the command's own business, so no closing line names it */
	unsigned verbosity;
};

/* They fill a struct record_request. */
extern const struct option record_request_options[];
/* perf's options for record that are refused by name. */
extern const char record_request_not_built[];

struct record_request record_request_default(const struct system *system);
void record_request_release(struct record_request *request);
/*
 * For commands that time from one event to another: refuses the options that would record only
 * some events, and then `own`, the name of one that this command cannot bear, unless it is NULL.
 * `timed` is a plural, and `advice` a sentence.
 */
MUST_USE struct error *record_refuse_gaps(const struct record_settings *settings, const char *own,
					  const char *timed, const char *advice);
/* For those whose reports name no code: stores no names, unless stacks or events are asked for. */
void record_request_spare_names(struct record_request *request);
/* Records, says how it went, and sets the exit status. The operands are the command, if any. */
MUST_USE struct error *record_request_run(struct record_request *request,
					  struct invocation *invocation);
