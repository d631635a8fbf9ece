#include "cmd/common/input.h"

#include <errno.h>

#include "analysis/calls/slow_calls.h"
#include "base/heap.h"
#include "base/text.h"
#include "cmd/cli/interrupt.h"
#include "cmd/cli/values.h"
#include "perfdata/output_file.h"
#include "view/records/dump.h"

#define LARGE_RECORDING_BYTES (8 * MIB)

struct error *parse_names(void *textset, const char *list)
{
	return filter_add_names(textset, list);
}

struct error *parse_numbers(void *ranges, const char *list)
{
	TRY(ranges_parse(ranges, list, INT32_MAX));
	return ((struct ranges *)ranges)->spans.count ? NULL
						      : error_new(ERROR_USAGE, "the list is empty");
}

static MUST_USE struct error *parse_parallelism(void *ranges, const char *list)
{
	TRY(parse_numbers(ranges, list));
	return ranges_contain(ranges, 0) ? error_new(ERROR_USAGE, "parallelism starts at 1") : NULL;
}

static MUST_USE struct error *parse_times(void *filter, const char *text)
{
	return filter_set_times(filter, text);
}

static MUST_USE struct error *parse_ignored_callees(void *filter, const char *pattern)
{
	return filter_ignore_callees(filter, pattern);
}

static MUST_USE struct error *parse_slowness(void *field, const char *text)
{
	struct slowness *slowness = field;
	const char *time;

	TRY(slowness_parse(slowness, text, &time));
	if (slowness->is_percentile || read_duration(time, NS_PER_MS, &slowness->limit))
		return NULL;
	return error_new(ERROR_USAGE,
			 "'%s' is not a time such as 35ms, or a percentile such as p99", time);
}

static const struct option_word off_cpu_views[] = {
	{ "joined", OFF_CPU_JOINED },
	{ "apart", OFF_CPU_APART },
	{ "raw", OFF_CPU_RAW },
	{ NULL },
};

const struct option guest_options[] = {
	TEXT(0, "guestkallsyms", "FILE", struct guest_files, kallsyms,
	     "a copy of a guest's /proc/kallsyms"),
	TEXT(0, "guestmodules", "FILE", struct guest_files, modules, "and of its /proc/modules"),
	TEXT(0, "guestvmlinux", "FILE", struct guest_files, vmlinux, "a guest kernel's image"),
	TEXT(0, "guestmount", "DIR", struct guest_files, mount,
	     "each guest's root is DIR/PID, by the pid of its VMM"),
	END_OF_OPTIONS,
};

#define S struct pipeline_options
const struct option on_off_options[] = {
	TEXT(0, "switch-on", "EVENT", S, filter.switch_on,
	     "only what comes after a sample of this event"),
	TEXT(0, "switch-off", "EVENT", S, filter.switch_off,
	     "and nothing after one of this, until it is switched on again"),
	FLAG(0, "show-on-off-events", S, filter.shows_switch_events,
	     "the samples that switch count too"),
	END_OF_OPTIONS,
};

const struct option filter_options[] = {
	NAME_FILTER_OPTIONS(S, filter),
	NUMBER(0, "max-stack", "N", S, max_stack, 1, INT32_MAX,
	       "use at most N frames of each stack"),
	FLAG(0, "hide-interpreter", S, hide_interpreter,
	     "leave out Python's own C functions, so that Self\nfalls on the Python functions"),
	UNABBREVIATED("hide-interpreter"),
	CALL(0, "ignore-callees", "REGEX", S, filter, parse_ignored_callees,
	     "what these functions call counts as their own time"),
	UNABBREVIATED("ignore-callees"),
	INCLUDE_UNABBREVIATED(on_off_options),
	END_OF_OPTIONS,
};

/* perf's choices among the programs and libraries that read DWARF for it. tacho reads it itself. */
static const struct option needless_symbol_options[] = {
	ALWAYS_SO(0, "demangle-kernel", NULL),
	NO_NEED(0, "addr2line", "PROGRAM", NULL),
	NO_NEED(0, "addr2line-style", "STYLE", NULL),
	NO_NEED(0, "unwind-style", "STYLE", NULL),
	END_OF_OPTIONS,
};

const struct option symbol_options[] = {
	FLAG(0, "no-demangle", S, no_demangle, "show names as the linker has them"),
	TEXT(0, "kallsyms", "FILE", S, symbols.kallsyms,
	     "take kernel symbols from this copy of /proc/kallsyms"),
	TEXT('k', "vmlinux", "FILE", S, symbols.vmlinux, "take kernel symbols from this image"),
	INCLUDE_UNABBREVIATED(needless_symbol_options),
	END_OF_OPTIONS,
};

const struct option hybrid_options[] = {
	TRISTATE(
		0, "hybrid-merge", S, hybrid_merge,
		"add up an event's kinds of core (the default, but for\nthe text and JSON of report, script and diff -c)",
		"show each kind of core as an event of its own"),
	UNABBREVIATED("hybrid-merge"),
	UNABBREVIATED("no-hybrid-merge"),
	END_OF_OPTIONS,
};

const struct option input_common_options[] = {
	CALL(0, "cpu", "CPU,...", S, filter.cpus, parse_numbers, "only samples on these CPUs"),
	CALL(0, "pid", "PID,...", S, filter.pids, parse_numbers, "only samples of these processes"),
	CALL(0, "tid", "TID,...", S, filter.tids, parse_numbers, "only samples of these threads"),
	ENUM(0, "waits", S, stream.off_cpu, off_cpu_views,
	     "show the waits of record --off-cpu with CPU time (the default),\nas events of their own, or as stored"),
	INCLUDE(hybrid_options),
	INCLUDE(symbol_options),
	TEXT(0, "symfs", "DIR", S, symbols.symfs, "look for programs and libraries under DIR"),
	GROUP(S, symbols.guest, guest_options),
	GUEST_CODE_OPTION(S, guest_code),
	FORCE_OPTION(S, stream.force),
	JOBS_OPTION(S, jobs),
	END_OF_OPTIONS,
};

const struct option input_options[] = {
	INPUT_OPTION(S, path, "perf.data; - is standard input"),
	INCLUDE(filter_options),
	FLAG(0, "no-inline", S, no_inline, "leave inlined calls out of stacks"),
	CALL(0, "time", "SPAN", S, filter, parse_times,
	     "only samples in +1,+2.5 (seconds from the start),\nSTART,STOP (on the clock), 10%/2 or 0%-25%"),
	DURATION(0, "min-wait", S, filter.min_wait, NS_PER_MS,
		 "only the waits of record --off-cpu that took this long"),
	UNABBREVIATED("min-wait"),
	CALL(0, "slower-than", "TIME", S, filter.slowness, parse_slowness,
	     "only what happened in the calls of record --calls that took\nlonger than 35ms, or than the percentile p99"),
	UNABBREVIATED("slower-than"),
	CALL(0, "parallelism", "N,...", S, filter.parallelism, parse_parallelism,
	     "only samples taken while so many threads ran: 1 or 2-4,8"),
	UNABBREVIATED("parallelism"),
	INCLUDE(input_common_options),
	LETTER('c', "comms"),
	LETTER('S', "symbols"),
	LETTER('C', "cpu"),
	END_OF_OPTIONS,
};

const char *input_default_path(void)
{
	return descriptor_is_pipe(STDIN_FILENO) ? "-" : "perf.data";
}

struct error *input_dump(const struct pipeline_options *options, struct invocation *invocation)
{
	terminal_page(invocation->terminal);
	return view_dump(options->path ?: input_default_path(), options->stream.force,
			 &invocation->notes, STDOUT_FILENO);
}

static MUST_USE struct error *check_readable(const char *option, const char *path)
{
	return path && access(path, R_OK) < 0
		       ? error_system(errno, "%s: cannot read %s", option, path)
		       : NULL;
}

struct error *input_open(struct pipeline_options *options, struct invocation *invocation,
			 struct pipeline **out)
{
	return input_open_with_notes(options, invocation, &invocation->notes, out);
}

struct error *input_open_with_notes(struct pipeline_options *options,
				    const struct invocation *invocation, struct notes *notes,
				    struct pipeline **out)
{
	TRY(check_readable("--kallsyms", options->symbols.kallsyms));
	TRY(check_readable("--vmlinux", options->symbols.vmlinux));

	options->symbols.buildid_dir = invocation->buildid_dir;
	if (options->stream.feed)
		return pipeline_open(options, notes, out);

	bool by_default = !options->path;
	if (by_default)
		options->path = input_default_path();
	interrupt_leave_to_writer(options->path);
	options->symbols.progress = say_line;
	options->progress = invocation->terminal->progress;

	SCOPED(progress_stage)
	stage = progress_enter(text_equal(options->path, "-") ? NULL : options->progress,
			       "opening");
	struct error *error = pipeline_open(options, notes, out);
	if (error && by_default && text_equal(options->path, "-"))
		return error_explain(
			error,
			"It was read because it is a pipe. For the file, give -i perf.data.");
	TRY(error);
	if (pipeline_recording(*out)->data_size >= LARGE_RECORDING_BYTES)
		heap_expect_large_tables();
	return options->filter.slowness.as_written
		       ? slow_calls_select(*out, &options->filter, notes)
		       : NULL;
}
