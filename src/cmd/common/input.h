/*
 * The options of every command that reads a recording, and how it opens one. The command owns its
 * pipeline_options, which must outlive the pipeline. The functions are for the main thread.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "cmd/cli/command.h"

#define LATENCY_HELP "weigh samples by wall-clock time, after 'record --latency'"

/* Rows for fields that commands keep in different structs. `usual` is a string literal. */
#define INPUT_OPTION(S, field, usual) \
	TEXT('i', "input", "FILE", S, field, "the recording (default: " usual ")")
#define FORCE_OPTION(S, field) \
	FLAG('f', "force", S, field, "read a file that belongs to another user")
#define JOBS_OPTION(S, field)                                 \
	NUMBER(0, "jobs", "N", S, field, 1, POOL_MAX_WORKERS, \
	       "work on N threads; the output is the same")
/* The command then calls input_dump in place of its work. */
#define DUMP_OPTION(S, field) FLAG('D', "dump-raw-trace", S, field, "only list every record")
/* `input` is a struct pipeline_options. */
#define VERBOSE_OPTION(S, input)                                                               \
	FLAG('v', "verbose", S, input.verbose, "also say which events and records were read"), \
		UNABBREVIATED("verbose")
#define IGNORE_VMLINUX_OPTION(S, input)                               \
	FLAG(0, "ignore-vmlinux", S, input.symbols.no_vmlinux_search, \
	     "do not look for the kernel's image")
#define MODULES_OPTION ALWAYS_SO('m', "modules", "name the code of kernel modules (it always is)")
#define GUEST_CODE_OPTION(S, field)                                                            \
	FLAG(0, "guest-code", S, field, "a guest runs its VMM's own code, as KVM's tests do"), \
		UNABBREVIATED("guest-code")
/* `owner` has the textsets comms, dsos and symbols. The letters differ from command to command. */
#define NAME_FILTER_OPTIONS(S, owner)                                         \
	CALL(0, "comms", "NAME,...", S, owner.comms, parse_names,             \
	     "only samples of these commands"),                               \
		CALL(0, "dsos", "NAME,...", S, owner.dsos, parse_names,       \
		     "only samples in these programs and libraries"),         \
		CALL(0, "symbols", "NAME,...", S, owner.symbols, parse_names, \
		     "only samples in these functions; in all three lists,\nfile://PATH stands for the lines of a file")

/* Groups for a struct pipeline_options. The first holds the other three. */
extern const struct option input_options[];
/* What suits a command with several recordings too. It holds symbol_options. */
extern const struct option input_common_options[];
/* What suits live events too: which samples and frames count, and how code is named. */
extern const struct option filter_options[], symbol_options[], hybrid_options[];
/* --switch-on and its kin, which filter_options holds. */
extern const struct option on_off_options[];
/* For a struct guest_files. */
extern const struct option guest_options[];

/* Options' `parse` functions, into a struct textset and a struct ranges. */
MUST_USE struct error *parse_names(void *textset, const char *list);
MUST_USE struct error *parse_numbers(void *ranges, const char *list);

/* With no -i, reads a pipe on standard input, or else perf.data. */
MUST_USE struct error *input_open(struct pipeline_options *options, struct invocation *invocation,
				  struct pipeline **out);
/* The same, for a recording whose notes are kept apart from the invocation's. */
MUST_USE struct error *input_open_with_notes(struct pipeline_options *options,
					     const struct invocation *invocation,
					     struct notes *notes, struct pipeline **out);
const char *input_default_path(void);
/* Prints the records of the recording as they are stored. */
MUST_USE struct error *input_dump(const struct pipeline_options *options,
				  struct invocation *invocation);

DEFINE_RELEASE(pipeline_options, filter, filter)
