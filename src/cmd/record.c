/* tacho record: samples a command, running processes or the whole machine into perf.data. */
#include <inttypes.h>
#include <stdio.h>

#include "cmd/command.h"
#include "cmd/record_values.h"
#include "cmd/target.h"
#include "record/recorder.h"
#include "view/attr_text.h"

/* The options that each add a field to every sample. */
struct field_flags {
	bool data, phys_data, data_page_size, code_page_size, mem_info, weight, transaction;
	bool cpu, period, raw, identifier;
};

struct request {
	struct record_settings settings;
	struct event_list events;
	struct field_flags fields;
	bool timestamps, timestamp_boundary, quiet, dry_run;
	unsigned verbosity;
};

static void request_release(struct request *request)
{
	event_list_release(&request->events);
}

static struct error *add_events(void *field, const char *value)
{
	return events_parse(field, value);
}

static struct error *add_filter(void *field, const char *value)
{
	return events_add_filter(field, value);
}

static struct error *exclude_self(void *field, const char *value)
{
	char filter[32];

	(void)value;
	snprintf(filter, sizeof(filter), "common_pid != %d", getpid());
	return events_add_filter(field, filter);
}

static struct error *choose_stacks(void *field, const char *value)
{
	struct call_graph *graph = field;

	if (value)
		return call_graph_parse(value, graph);
	if (graph->mode == CALL_GRAPH_NONE)
		graph->mode = CALL_GRAPH_BEST;
	return NULL;
}

static struct error *choose_branches(void *field, const char *value)
{
	if (*(uint64_t *)field)
		return error_new(ERROR_USAGE, "give -b or -j once, with all filters in one list");
	return branch_filter_parse(value ? value : "any", field);
}

static struct error *choose_registers(void *field, const char *value)
{
	return register_list_parse(value, field);
}

static struct error *count_up(void *field, const char *value)
{
	(void)value;
	++*(unsigned *)field;
	return NULL;
}

#define R struct request
#define SAMPLING(field) settings.sampling.field

static const struct option options[] = {
	TABLE(R, settings.target, target_options),
	CALL('e', "event", "EVENTS", R, events, add_events,
	     "what to sample; 'tacho list' shows the names"),
	CALL(0, "filter", "EXPRESSION", R, events, add_filter,
	     "for the tracepoints of the -e before it"),
	CALL(0, "exclude-perf", NULL, R, events, exclude_self,
	     "a filter that leaves tacho's main thread out"),
	CALL('F', "freq", "HZ", R, SAMPLING(frequency), parse_frequency,
	     "samples a second, or 'max' (4000; 1000 when unwinding)"),
	FLAG(0, "strict-freq", R, SAMPLING(strict_frequency),
	     "fail if the kernel allows no such rate"),
	NUMBER('c', "count", "N", R, SAMPLING(period), 1, INT64_MAX, "one sample every N events"),
	FLAG(0, "all-user", R, SAMPLING(all_user), "sample only in user space"),
	FLAG(0, "all-kernel", R, SAMPLING(all_kernel), "sample only in the kernel"),

	CALL('g', NULL, NULL, R, SAMPLING(call_graph), choose_stacks,
	     "record stacks, with or without frame pointers"),
	CALL(0, "call-graph", "HOW", R, SAMPLING(call_graph), choose_stacks,
	     "unwind[,BYTES], fp[,FRAMES], dwarf[,BYTES] or lbr"),
	FLAG(0, "user-callchains", R, SAMPLING(user_callchains), "only the user part of stacks"),
	FLAG(0, "kernel-callchains", R, SAMPLING(kernel_callchains),
	     "only the kernel part of stacks"),
	CALL('b', "branch-any", NULL, R, SAMPLING(branches), choose_branches,
	     "record the last branches taken"),
	CALL('j', "branch-filter", "KINDS", R, SAMPLING(branches), choose_branches,
	     "only these branches: any_call,u"),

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
	CALL_MAYBE('I', "intr-regs", "=NAMES", R, SAMPLING(intr_regs), choose_registers,
		   "record the registers at the interrupt"),
	CALL_MAYBE(0, "user-regs", "=NAMES", R, SAMPLING(user_regs), choose_registers,
		   "record the user-space registers"),
	FLAG('s', "stat", R, SAMPLING(thread_counts), "record each thread's counts as it ends"),
	FLAG(0, "running-time", R, SAMPLING(running_time),
	     "with :S, record how long each event ran"),
	FLAG(0, "switch-events", R, SAMPLING(switch_events), "record context switches"),
	FLAG(0, "no-bpf-event", R, SAMPLING(no_bpf), "do not record BPF programs as they load"),
	CALL('k', "clockid", "CLOCK", R, SAMPLING(clock), parse_clock,
	     "the clock for times, such as monotonic"),

	CALL(0, "duration", "TIME", R, settings.duration, parse_duration,
	     "stop after this long: 500ms, 10s, 5m"),
	CALL('D', "delay", "MS", R, settings.delay, parse_delay,
	     "start later; -1 waits for --control; or spans: 10-20,30-40"),
	TEXT(0, "control", "CHANNEL", R, settings.control,
	     "take commands from fd:N[,ACK] or fifo:PATH[,ACK]"),
	CALL('m', "mmap-pages", "SIZE", R, settings.ring_size, parse_ring_size,
	     "each CPU's buffer, in pages or as 4M"),
	FLAG(0, "overwrite", R, settings.overwrite,
	     "keep only the newest samples; SIGUSR2 saves them"),
	FLAG(0, "no-buffering", R, settings.no_buffering, "write each sample at once"),
	NUMBER(0, "jobs", "N", R, settings.jobs, 1, 256,
	       "threads that drain buffers, and that unwind"),
	NUMBER('r', "realtime", "PRIORITY", R, settings.realtime_priority, 1, 99,
	       "drain buffers under SCHED_FIFO"),
	NUMBER(0, "proc-map-timeout", "MS", R, settings.map_timeout_ms, 0, INT32_MAX,
	       "for reading one process's mappings (500)"),

	TEXT('o', "output", "FILE", R, settings.output,
	     "where to write (perf.data); - for standard output"),
	CALL_MAYBE('z', "compression-level", "=LEVEL", R, settings.compression, parse_compression,
		   "compress with zstd, at level 1 to 22 (1)"),
	CALL(0, "max-size", "SIZE", R, settings.max_size, parse_size,
	     "stop once this much is written: 100M"),
	CALL_MAYBE(0, "switch-output", "=WHEN", R, settings.rotation, parse_rotation,
		   "start a new file on SIGUSR2, or at 100M, or every 30s"),
	NUMBER(0, "switch-max-files", "N", R, settings.max_files, 1, INT32_MAX,
	       "keep only the newest N of those files"),
	FLAG(0, "timestamp-filename", R, settings.timestamp_filename,
	     "put the time after the file's name"),
	FLAG(0, "no-symbols", R, settings.no_symbols,
	     "leave names and source lines out of the file"),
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
	CALL('v', "verbose", NULL, R, verbosity, count_up, "show the events as they were opened"),
	FLAG(0, "dry-run", R, dry_run, "check the options and stop"),
	END_OF_OPTIONS,
};

static uint64_t sample_fields(const struct field_flags *has)
{
	return (has->data ? SAMPLE_ADDR | SAMPLE_DATA_SRC : 0) |
	       (has->phys_data ? SAMPLE_PHYS_ADDR : 0) |
	       (has->data_page_size ? SAMPLE_DATA_PAGE_SIZE : 0) |
	       (has->code_page_size ? SAMPLE_CODE_PAGE_SIZE : 0) |
	       (has->mem_info ? SAMPLE_DATA_SRC : 0) | (has->weight ? SAMPLE_WEIGHT_STRUCT : 0) |
	       (has->transaction ? SAMPLE_TRANSACTION : 0) | (has->cpu ? SAMPLE_CPU : 0) |
	       (has->period ? SAMPLE_PERIOD : 0) | (has->raw ? SAMPLE_RAW : 0) |
	       (has->identifier ? SAMPLE_IDENTIFIER : 0);
}

static struct error *check_request(const struct request *request)
{
	const struct record_settings *settings = &request->settings;
	const struct sampling *sampling = &settings->sampling;
	const struct {
		bool holds;
		const char *text;
	} faults[] = {
		{ sampling->frequency && sampling->period, "-F cannot go with -c" },
		{ sampling->all_user && sampling->all_kernel,
		  "--all-user cannot go with --all-kernel" },
		{ sampling->user_callchains && sampling->kernel_callchains,
		  "--user-callchains cannot go with --kernel-callchains" },
		{ settings->no_buildid && settings->buildid_all,
		  "-B cannot go with --buildid-all" },
		{ !request->timestamps,
		  "times cannot be left out: they tell which program a sample belongs to" },
		{ settings->max_files && !rotation_wanted(&settings->rotation),
		  "--switch-max-files needs --switch-output" },
		{ settings->delay.starts_off && !settings->delay.count && !settings->control,
		  "-D -1 needs --control, or nothing would ever be recorded" },
	};

	for (size_t i = 0; i < COUNT_OF(faults); i++)
		if (faults[i].holds)
			return error_new(ERROR_USAGE, "%s", faults[i].text);
	return NULL;
}

static void tell(const char *line)
{
	say("%s", line);
}

static void say_events(const struct event_list *list)
{
	vec_for_each(event, &list->events) {
		SCOPED(buffer) text = { 0 };

		attr_text(&event->attr, (struct attr_labels){ event->pmu }, ": ", &text);
		say("%s: %s", event->name, buffer_as_text(&text));
	}
}

static void say_outcome(const struct outcome *outcome)
{
	SCOPED(buffer) line = { 0 };

	buffer_printf(&line, "wrote %s (%" PRIu64 " samples), %" PRIu64 " lost, %.3f MB",
		      outcome->path, outcome->samples,
		      outcome_lost(outcome) + outcome->dropped_by_hardware,
		      (double)outcome->bytes / (double)MIB);
	if (outcome->plain_bytes > outcome->bytes)
		buffer_printf(&line, " compressed from %.3f MB",
			      (double)outcome->plain_bytes / (double)MIB);
	if (outcome->files > 1)
		buffer_printf(&line, ", counting all %" PRIu64 " files", outcome->files);
	say("%s", buffer_as_text(&line));
}

static void pass_on_notes(const struct request *request, struct notes *notes)
{
	if (request->quiet)
		notes_release(notes);
	say_notes(notes);
}

static struct error *record(struct request *request, struct invocation *invocation)
{
	AUTO(recorder) *recorder = NULL;

	TRY(recorder_new(&request->settings, &request->events, &invocation->notes, &recorder));
	pass_on_notes(request, &invocation->notes);
	if (request->verbosity)
		say_events(&request->events);
	TRY(recorder_run(recorder));

	const struct outcome *outcome = recorder_finish(recorder);
	outcome_explain(outcome, &invocation->notes);
	pass_on_notes(request, &invocation->notes);
	if (!request->quiet)
		say_outcome(outcome);
	invocation->status = recorder_wait(recorder);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	struct system system = system_here(invocation->tracefs);
	SCOPED(request)
	request = { .settings = RECORD_DEFAULTS, .events.system = &system, .timestamps = true };
	struct record_settings *settings = &request.settings;
	char **operands;

	TRY(command_parse(&command_record, invocation, &request, &operands));
	if (!operands)
		return NULL;
	TRY(check_request(&request));
	settings->command = operands[0] ? operands : NULL;
	settings->sampling.fields = sample_fields(&request.fields);
	settings->buildid_dir = invocation->buildid_dir;
	settings->command_line = invocation->command_line;
	settings->tell = request.quiet ? NULL : tell;
	return request.dry_run ? NULL : record(&request, invocation);
}

const struct command command_record = {
	.syntax = {
		.name = "record",
		.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
		.summary = "Sample a command, running processes or the whole machine",
		.examples = "  tacho record -g -- ./program\n"
			    "  tacho record -g -p 1234 --duration 10s\n"
			    "  tacho record -a -F 99 -g -- sleep 30\n"
			    "  tacho record -e sched:sched_switch --filter 'prev_state == 2' -a\n"
			    "  tacho record -o - -- ./program | tacho report -i -\n",
		.options = options,
		.not_built = "-n --no-samples -S --snapshot --affinity --aio --all-cgroups --aux-sample "
			     "--debuginfod --kcore --latency --mmap-flush --namespaces "
			     "--num-thread-synthesize --off-cpu --off-cpu-thresh --per-thread "
			     "--setup-filter --switch-output-event --synth --tail-synthesize --threads "
			     "--group --clang-path --clang-opt",
		.takes_operands = true,
	},
	.run = run,
};
