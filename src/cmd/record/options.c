/* record's table of options, and the readers of the values that only it takes. */
#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "base/text.h"
#include "cmd/cli/values.h"
#include "cmd/common/sampling.h"
#include "cmd/common/target.h"
#include "cmd/record/request.h"
#include "record/run/repeats.h"
#include "record/session/calls.h"

static MUST_USE struct error *exclude_self(void *field, const char *value)
{
	char filter[64];

	(void)value;
	snprintf(filter, sizeof(filter), "common_pid != %d && COMM != \"" WRITING_THREAD_NAME "\"",
		 getpid(), getpid());
	return events_add_filter(field, filter);
}

static MUST_USE struct error *choose_calls(void *field, const char *value)
{
	return call_names_add(field, value);
}

static MUST_USE struct error *choose_registers(void *field, const char *value)
{
	return register_list_parse(value, field);
}

static MUST_USE struct error *parse_compression(void *field, const char *value)
{
	enum { HIGHEST_LEVEL = 22 };
	uint64_t *level = field;

	*level = 1;
	if (value && (!text_to_u64(value, level) || *level > HIGHEST_LEVEL))
		return error_new(ERROR_USAGE, "'%s' is not a level from 0 to %d", value,
				 HIGHEST_LEVEL);
	return NULL;
}

static MUST_USE struct error *parse_clock(void *field, const char *value)
{
	static const struct {
		const char *name, *brief;
		int id;
	} clocks[] = {
		{ "monotonic", "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", "real", CLOCK_REALTIME },
		{ "boottime", "boot", CLOCK_BOOTTIME },
		{ "tai", "tai", CLOCK_TAI },
	};
	const char *name =
		strncasecmp(value, "clock_", strlen("clock_")) ? value : value + strlen("clock_");
	uint64_t number = UINT64_MAX;
	bool numeric = text_to_u64(value, &number);

	for (size_t i = 0; i < COUNT_OF(clocks); i++) {
		if (numeric ? number == (uint64_t)clocks[i].id
			    : !strcasecmp(name, clocks[i].name) ||
				      !strcasecmp(name, clocks[i].brief)) {
			*(int *)field = clocks[i].id;
			return NULL;
		}
	}
	return error_new(ERROR_USAGE,
			 "'%s' is not a clock that events can use\n"
			 "These are: monotonic, monotonic_raw, realtime, boottime and tai.",
			 value);
}

/* "N", or spans such as "10-20,30-40": milliseconds, each later than the one before. */
static bool read_toggles(const char *at, struct delay *delay)
{
	while (delay->count < MAX_TOGGLES) {
		uint64_t *toggle = &delay->toggles[delay->count++];

		at = text_scan_scaled(at, NS_PER_MS, toggle);
		if (!at || (delay->count > 1 && *toggle <= toggle[-1]))
			return false;
		if (!*at)
			return delay->count == 1 || delay->count % 2 == 0;
		if (*at++ != (delay->count % 2 ? '-' : ','))
			return false;
	}
	return false;
}

static MUST_USE struct error *parse_delay(void *field, const char *value)
{
	struct delay *delay = field;

	*delay = (struct delay){ .starts_off = !text_equal(value, "0") };
	if (!delay->starts_off || text_equal(value, "-1") || read_toggles(value, delay))
		return NULL;
	return error_new(
		ERROR_USAGE,
		"'%s' is not milliseconds, -1, or up to %d rising spans such as 10-20,30-40", value,
		MAX_TOGGLES / 2);
}

/* Calls `take` for each item of a list with commas. */
static MUST_USE struct error *parse_items(void *field, const char *list,
					  struct error *(*take)(void *field, const char *item))
{
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;

	TRY_ALLOC(copy);
	for (const char *item; (item = strsep(&rest, ","));)
		TRY(take(field, item));
	return NULL;
}

static MUST_USE struct error *take_rotation(void *field, const char *item)
{
	struct rotation *rotation = field;
	uint64_t amount;

	if (text_equal(item, "signal"))
		rotation->on_signal = true;
	else if (read_size(item, 0, &amount) && amount)
		rotation->size = amount;
	else if (read_duration(item, 0, &amount) && amount)
		rotation->interval = amount;
	else
		return error_new(ERROR_USAGE,
				 "'%s' is not 'signal', a size such as 100M, or a time such as 30s",
				 item);
	return NULL;
}

static MUST_USE struct error *parse_rotation(void *field, const char *value)
{
	return parse_items(field, value ?: "signal", take_rotation);
}

static MUST_USE struct error *parse_triggers(void *all, const char *value)
{
	struct record_request *request = all;

	request->settings.rotation.on_signal = true;
	return events_parse(&request->triggers, value);
}

static MUST_USE struct error *take_synthesis(void *field, const char *item)
{
	static const struct option_word kinds[] = {
		{ "no", 0 },
		{ "task", SYNTHESIZE_TASKS },
		{ "mmap", SYNTHESIZE_TASKS | SYNTHESIZE_MAPPINGS },
		{ "cgroup", SYNTHESIZE_CGROUPS },
		{ "all", SYNTHESIZE_ALL },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (!strcasecmp(item, kinds[i].text)) {
			*(unsigned *)field &= ~kinds[i].value;
			return NULL;
		}
	return error_new(ERROR_USAGE, "'%s' is not no, task, mmap, cgroup or all", item);
}

static MUST_USE struct error *parse_synthesis(void *field, const char *value)
{
	*(unsigned *)field = SYNTHESIZE_ALL;
	return parse_items(field, value, take_synthesis);
}

#define R struct record_request
#define SAMPLING(field) settings.sampling.field

#define NO_BPF_EVENTS "Events in BPF have left perf too. Load the program with bpftool or bpftrace."

static const struct option rarer_options[] = {
	CALL_WITH_ALL(0, "switch-output-event", "EVENT,...", parse_triggers,
		      "start a new file whenever this event happens"),
	FLAG('n', "no-samples", R, SAMPLING(no_samples),
	     "take no samples; with -s, keep the counts"),
	FLAG(0, "group", R, group, "make one group of all events"),
	FLAG(0, "per-thread", R, per_thread, "the same as -i"),
	GROUP(R, settings, container_options),
	CALL(0, "synth", "no|task|mmap|cgroup|all,...", R, settings.unsynthesized, parse_synthesis,
	     "what to read about processes that run already (all)"),
	FLAG(0, "kcore", R, kcore, "make a directory, with a copy of the kernel's code"),

	NO_NEED(0, "aio", "[=N]", "no effect: another thread always does the writing"),
	NO_NEED(0, "threads", "[=SPEC]", "no effect: see --jobs; there is always one file"),
	NO_NEED(0, "affinity", "node|cpu", "no effect: the recorder's threads are never pinned"),
	NO_NEED(0, "mmap-flush", "SIZE", "no effect: buffers are always emptied whole"),
	NO_NEED(0, "num-thread-synthesize", "N", "no effect: /proc is read while sampling goes on"),
	ALWAYS_SO(0, "tail-synthesize", "no effect: every file has the mappings that it needs"),
	NO_NEED(0, "off-cpu-thresh", "MS", "no effect: every wait is kept; see report --min-wait"),

	REFUSED(0, "debuginfod",
		"A recording never waits for a server. Set DEBUGINFOD_URLS when you read it."),
	REFUSED(0, "setup-filter",
		"It serves perf's filters in BPF. --filter on a tracepoint needs none."),
	REFUSED(0, "clang-path", NO_BPF_EVENTS),
	REFUSED(0, "clang-opt", NO_BPF_EVENTS),
	END_OF_OPTIONS,
};

const struct option record_request_options[] = {
	GROUP(R, settings.target, target_options),
	GROUP(R, events, event_options),
	CALL(0, "exclude-perf", NULL, R, events, exclude_self,
	     "a filter that leaves tacho itself out"),
	GROUP(R, settings, sampling_options),
	CALL(0, "call-graph", "unwind|fp|dwarf|lbr[,N]", R, SAMPLING(call_graph), parse_call_graph,
	     "unwind[,BYTES], fp[,FRAMES], dwarf[,BYTES] or lbr"),
	FLAG(0, "strict-freq", R, SAMPLING(strict_frequency),
	     "fail if the kernel allows no such rate"),
	FLAG(0, "all-user", R, SAMPLING(all_user), "sample only in user space"),
	FLAG(0, "all-kernel", R, SAMPLING(all_kernel), "sample only in the kernel"),
	FLAG(0, "off-cpu", R, SAMPLING(off_cpu), "also record where threads wait; implies -g"),
	CALL(0, "calls", "FUNCTION,...", R, settings.calls, choose_calls,
	     "time each call of [FILE:]FUNCTION, or between two markers: START..END"),
	UNABBREVIATED("calls"),
	FLAG(0, "user-callchains", R, SAMPLING(user_callchains), "only the user part of stacks"),
	FLAG(0, "kernel-callchains", R, SAMPLING(kernel_callchains),
	     "only the kernel part of stacks"),
	GROUP(R, settings, branch_options),

	FLAG('d', "data", R, fields.data, "record data addresses, and where the data came from"),
	FLAG('W', "weight", R, fields.weight, "record latencies"),
	FLAG(0, "phys-data", R, fields.phys_data, "record physical addresses"),
	FLAG(0, "sample-mem-info", R, fields.mem_info, "record where the data came from"),
	FLAG(0, "data-page-size", R, fields.data_page_size, "record the size of the data's page"),
	FLAG(0, "code-page-size", R, fields.code_page_size, "record the size of the code's page"),
	FLAG(0, "data-mmap", R, SAMPLING(data_mmap), "record mappings that hold no code too"),
	FLAG(0, "transaction", R, fields.transaction, "record why transactions were aborted"),
	FLAG(0, "sample-cpu", R, fields.cpu, "record the CPU"),
	FLAG(0, "sample-identifier", R, fields.identifier, "record the event's id"),
	FLAG('P', "period", R, fields.period, "record the period"),
	FLAG('R', "raw-samples", R, fields.raw, "record raw data"),
	FLAG('T', "timestamp", R, timestamps, "record times (always on)"),
	FLAG(0, "timestamp-boundary", R, timestamp_boundary,
	     "note the first and last time (always on)"),
	CALL('I', "intr-regs", "[=NAMES]", R, SAMPLING(intr_regs), choose_registers,
	     "record the registers at the interrupt"),
	CALL(0, "user-regs", "[=NAMES]", R, SAMPLING(user_regs), choose_registers,
	     "record the user-space registers"),
	FLAG('s', "stat", R, SAMPLING(thread_counts), "record each thread's counts as it ends"),
	FLAG(0, "running-time", R, SAMPLING(running_time),
	     "with :S, record how long each event ran"),
	FLAG(0, "switch-events", R, SAMPLING(switch_events), "record context switches"),
	FLAG(0, "latency", R, SAMPLING(switch_events),
	     "the same, so that reports show wall-clock time too"),
	CALL('k', "clockid", "CLOCK", R, SAMPLING(clock), parse_clock,
	     "the clock for times, such as monotonic"),

	NUMBER(0, "repeat", "N", R, settings.repeat, 1, MAX_REPEATS,
	       "run the command N times, for 'tacho diff' to judge noise by"),
	CALL('D', "delay", "MS", R, settings.delay, parse_delay,
	     "start later; -1 waits for --control; or spans: 10-20,30-40"),
	TEXT(0, "control", "CHANNEL", R, settings.control,
	     "take commands from fd:N[,ACK] or fifo:PATH[,ACK]"),
	GROUP(R, settings, ring_options),
	FLAG(0, "overwrite", R, settings.overwrite,
	     "keep only the newest samples; SIGUSR2 saves them"),
	DURATION(0, "snapshot-over", R, settings.snapshot_over, NS_PER_MS,
		 "with --overwrite and --calls: save them when a call takes longer"),
	UNABBREVIATED("snapshot-over"),
	FLAG(0, "no-buffering", R, settings.no_buffering, "write each sample at once"),
	NUMBER(0, "jobs", "N", R, settings.jobs, 1, 256,
	       "threads that drain buffers, and that unwind"),
	GROUP(R, settings, realtime_options),

	TEXT('o', "output", "FILE", R, settings.output,
	     "where to write (perf.data, or a pipe); - for standard output"),
	CALL('z', "compression-level", "[=LEVEL]", R, settings.compression, parse_compression,
	     "compress with zstd, at level 1 to 22 (1)"),
	SIZE(0, "max-size", R, settings.max_size, "stop once this much is written: 100M"),
	CALL(0, "switch-output", "[=WHEN]", R, settings.rotation, parse_rotation,
	     "start a new file on SIGUSR2, or at 100M, or every 30s"),
	NUMBER(0, "switch-max-files", "N", R, settings.max_files, 1, INT32_MAX,
	       "keep only the newest N of those files"),
	FLAG(0, "timestamp-filename", R, settings.timestamp_filename,
	     "put the time after the file's name"),
	FLAG(0, "no-symbols", R, settings.no_symbols,
	     "leave names and source lines out of the file"),
	FLAG(0, "no-command-lines", R, settings.no_command_lines,
	     "leave out the arguments of processes, which can hold secrets"),
	UNABBREVIATED("no-command-lines"),
	FLAG('B', "no-buildid", R, settings.no_buildid,
	     "leave the table of build-ids out; implies -N"),
	FLAG('N', "no-buildid-cache", R, settings.no_buildid_cache, "add nothing to ~/.debug"),
	FLAG(0, "buildid-all", R, settings.buildid_all,
	     "list build-ids of files without samples too"),
	FLAG(0, "buildid-mmap", R, SAMPLING(buildid_mmap),
	     "put build-ids in mmap records (the default)"),
	TEXT(0, "vmlinux", "FILE", R, settings.vmlinux,
	     "the kernel's image, for its names and lines"),

	FLAG('q', "quiet", R, quiet, "say nothing but errors"),
	COUNTER('v', "verbose", R, verbosity, "show the events as they were opened"),
	FLAG(0, "dry-run", R, dry_run, "check the options and stop"),
	INCLUDE_UNABBREVIATED(rarer_options),
	END_OF_OPTIONS,
};

const char record_request_not_built[] = "-S --snapshot --aux-sample";
