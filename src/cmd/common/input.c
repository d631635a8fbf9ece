#include "cmd/common/input.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/heap.h"
#include "base/text.h"
#include "cmd/cli/interrupt.h"

#define LARGE_RECORDING_BYTES (8 * MIB)

struct error *accept_default(void *unused, const char *value)
{
	(void)unused;
	(void)value;
	return NULL;
}

struct error *input_parse_names(void *textset, const char *list)
{
	return filter_add_names(textset, list);
}

struct error *input_parse_percent(void *share, const char *text)
{
	return text_to_percent(text, share)
		       ? NULL
		       : error_new(ERROR_USAGE, "'%s' is not a percentage from 0 to 100", text);
}

struct error *input_parse_numbers(void *ranges, const char *list)
{
	TRY(ranges_parse(ranges, list, INT32_MAX));
	return ((struct ranges *)ranges)->spans.count ? NULL
						      : error_new(ERROR_USAGE, "the list is empty");
}

static MUST_USE struct error *parse_times(void *filter, const char *text)
{
	return filter_set_times(filter, text);
}

static MUST_USE struct error *parse_off_cpu(void *field, const char *text)
{
	static const char *const names[] = {
		[OFF_CPU_JOINED] = "joined", [OFF_CPU_APART] = "apart", [OFF_CPU_RAW] = "raw"
	};

	for (size_t view = 0; view < COUNT_OF(names); view++)
		if (text_equal(text, names[view])) {
			*(enum off_cpu_view *)field = (enum off_cpu_view)view;
			return NULL;
		}
	return error_new(ERROR_USAGE, "'%s' is not joined, apart or raw", text);
}

const struct option guest_options[] = {
	TEXT(0, "guestkallsyms", "FILE", struct guest_files, kallsyms,
	     "a copy of a guest's /proc/kallsyms"),
	TEXT(0, "guestmodules", "FILE", struct guest_files, modules, "and of its /proc/modules"),
	TEXT(0, "guestvmlinux", "FILE", struct guest_files, vmlinux, "a guest kernel's image"),
	TEXT(0, "guestmount", "DIR", struct guest_files, mount,
	     "each guest's root is DIR/PID, by the pid of its VMM"),
	END_OF_OPTIONS,
};

#define SETTINGS struct pipeline_options

const struct option input_options[] = {
	TEXT('i', "input", "FILE", SETTINGS, path,
	     "the recording (default: perf.data; - is standard input)"),
	CALL('c', "comms", "NAME,...", SETTINGS, filter.comms, input_parse_names,
	     "only samples of these commands"),
	CALL(0, "dsos", "NAME,...", SETTINGS, filter.dsos, input_parse_names,
	     "only samples in these programs and libraries"),
	CALL('S', "symbols", "NAME,...", SETTINGS, filter.symbols, input_parse_names,
	     "only samples in these functions; in all three lists,\nfile://PATH stands for the lines of a file"),
	CALL('C', "cpu", "CPU,...", SETTINGS, filter.cpus, input_parse_numbers,
	     "only samples on these CPUs"),
	CALL(0, "time", "SPAN", SETTINGS, filter, parse_times,
	     "only samples in START,STOP (seconds), 10%/2 or 0%-25%"),
	NUMBER(0, "max-stack", "N", SETTINGS, max_stack, 1, INT32_MAX,
	       "use at most N frames of each stack"),
	FLAG(0, "no-inline", SETTINGS, no_inline, "leave inlined calls out of stacks"),
	{ OPTION_TABLE, .table = input_common_options },
	END_OF_OPTIONS,
};

const struct option input_common_options[] = {
	FLAG('f', "force", SETTINGS, stream.force, "read a file that belongs to another user"),
	CALL(0, "pid", "PID,...", SETTINGS, filter.pids, input_parse_numbers,
	     "only samples of these processes"),
	CALL(0, "tid", "TID,...", SETTINGS, filter.tids, input_parse_numbers,
	     "only samples of these threads"),
	CALL(0, "waits", "joined|apart|raw", SETTINGS, stream.off_cpu, parse_off_cpu,
	     "show the waits of record --off-cpu with CPU time (the default),\nas events of their own, or as stored"),
	FLAG(0, "no-demangle", SETTINGS, no_demangle,
	     "show C++ and Rust names as the linker has them"),
	TEXT(0, "symfs", "DIR", SETTINGS, names.symfs, "look for programs and libraries under DIR"),
	TEXT(0, "kallsyms", "FILE", SETTINGS, names.kallsyms,
	     "take kernel symbols from this copy of /proc/kallsyms"),
	TEXT('k', "vmlinux", "FILE", SETTINGS, names.vmlinux,
	     "take kernel symbols from this image"),
	TABLE(SETTINGS, names.guest, guest_options),
	NUMBER(0, "jobs", "N", SETTINGS, jobs, 1, POOL_MAX_WORKERS,
	       "work on N threads; the output is the same"),
	END_OF_OPTIONS,
};

const char *input_default_path(void)
{
	struct stat status;

	return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) ? "-" : "perf.data";
}

static void show_progress(const char *line)
{
	say("%s", line);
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
	TRY(check_readable("--symfs", options->names.symfs));
	TRY(check_readable("--kallsyms", options->names.kallsyms));
	TRY(check_readable("--vmlinux", options->names.vmlinux));

	options->names.buildid_dir = invocation->buildid_dir;
	if (options->stream.feed)
		return pipeline_open(options, notes, out);

	bool by_default = !options->path;
	if (by_default)
		options->path = input_default_path();
	interrupt_leave_to_writer(options->path);
	options->names.progress = show_progress;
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
	return NULL;
}
