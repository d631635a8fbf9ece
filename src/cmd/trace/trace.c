/* tacho trace: system calls, faults and events, as they happen or from a recording. */
#include <errno.h>
#include <fcntl.h>

#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "cmd/cli/destination.h"
#include "cmd/cli/values.h"
#include "cmd/common/input.h"
#include "cmd/common/sampling.h"
#include "cmd/common/target.h"
#include "cmd/trace/capture.h"
#include "record/live/driver.h"
#include "view/trace/trace.h"

#define BATCH_INTERVAL (25 * NS_PER_MS)
/* After so long, a call that has not returned is shown. */
#define PATIENCE (200 * NS_PER_MS)

struct trace_command {
	struct trace_capture capture;
	struct trace_style style;
	struct pipeline_options input;
	const char *output;
	bool only_summary, with_summary;
	uint64_t most_rows, delay_ms;

	struct invocation *invocation;
	struct destination destination;
	struct live_driver live;
	struct pipeline *pipeline;
	struct tracer tracer;
	struct trace_printer printer;
	uint64_t events_seen, last_news;
};

static void trace_command_release(struct trace_command *trace)
{
	trace_printer_release(&trace->printer);
	tracer_release(&trace->tracer);
	cleanup_pipeline(&trace->pipeline);
	live_driver_release(&trace->live);
	destination_release(&trace->destination);
	pipeline_options_release(&trace->input);
	trace_capture_release(&trace->capture);
}

static MUST_USE struct error *begin(struct trace_command *trace, bool prints)
{
	trace->tracer.query = &trace->capture.query;
	trace->tracer.context = &trace->printer;
	if (prints)
		trace->tracer.listen =
			trace->style.json ? trace_printer_add_json : trace_printer_add_line;
	TRY(tracer_begin(&trace->tracer, trace->pipeline));
	return trace_printer_begin(&trace->printer, &trace->tracer, trace->pipeline);
}

static bool sees_only_some_cpus(const struct trace_command *trace)
{
	const struct cpu_use *use = pipeline_cpu_use(trace->pipeline);
	struct cursor counts = recording_feature(trace->tracer.recording, FEATURE_NRCPUS);

	cursor_u32(&counts); /* those that are present come before those online */
	return trace->capture.record.settings.target.cpus ||
	       (use->cpus.count && use->cpus.count < cursor_u32(&counts));
}

static MUST_USE struct error *finish(struct trace_command *trace)
{
	struct notes *notes = &trace->invocation->notes;
	SCOPED(call_summary) summary = { 0 };
	bool sums = trace->capture.query.sums;

	TRY(tracer_finish(&trace->tracer));
	explain_caveats(trace->pipeline, notes);
	tracer_explain(&trace->tracer, notes);
	if (sees_only_some_cpus(trace) && tracer_has_syscalls(&trace->tracer))
		notes_add(
			notes,
			"with -C, some calls may be missing or seem longer than they were\n"
			"What a thread did on another CPU is not seen. Choose with -p, or pin it.");
	if (sums)
		TRY(call_summary_make(&trace->tracer, trace->most_rows, &summary));
	if (trace->style.json)
		view_trace_end_json(sums ? &summary : NULL, &trace->style,
				    stream_lost(&pipeline_counts(trace->pipeline)->records), notes,
				    &trace->printer.out);
	else if (sums)
		view_trace_summary(&summary, &trace->style, &trace->printer.out);
	return trace_printer_flush(&trace->printer);
}

static MUST_USE struct error *read_batch(void *context)
{
	struct trace_command *trace = context;
	uint64_t now = trace->live.batch_time;

	TRY(tracer_read(&trace->tracer, trace->pipeline));
	if (trace->events_seen != trace->tracer.events)
		trace->last_news = now;
	else if (now - trace->last_news > PATIENCE)
		TRY(tracer_announce(&trace->tracer));
	trace->events_seen = trace->tracer.events;
	if (trace->tracer.is_done && trace->live.state == LIVE_RUNNING)
		trace->live.state = LIVE_QUIT;
	return trace_printer_flush(&trace->printer);
}

/* The first interval is that of -D, if there is one. */
static MUST_USE struct error *end_interval(void *context)
{
	struct trace_command *trace = context;

	if (trace->live.state != LIVE_RUNNING)
		return NULL;
	if (trace->delay_ms)
		session_enable(&trace->live.session, true);
	trace->delay_ms = 0;
	losses_forget(&trace->tracer.tracker.losses);
	return pipeline_forget_dead(trace->pipeline, NULL, NULL);
}

static MUST_USE struct error *open_output(struct trace_command *trace)
{
	const char *path = trace->output ?: trace->style.json ? "-" : NULL;

	if (path)
		TRY(destination_open(&trace->destination, path));
	trace->printer.style = &trace->style;
	trace->printer.fd = path ? trace->destination.fd : STDERR_FILENO;
	trace->printer.name = path ? trace->destination.name : "standard error";
	return NULL;
}

static bool wants_stacks(const struct trace_command *trace)
{
	return trace->input.max_stack || trace->capture.query.least_frames ||
	       trace->capture.kernel_frames ||
	       trace->capture.record.settings.sampling.call_graph.mode;
}

static MUST_USE struct error *trace_live(struct trace_command *trace)
{
	struct invocation *invocation = trace->invocation;
	struct trace_capture *capture = &trace->capture;
	struct record_settings *settings = &capture->record.settings;
	struct live_client client = { .context = trace,
				      .batch_ns = BATCH_INTERVAL,
				      .interval_ns = NS_PER_SECOND,
				      .on_batch = read_batch,
				      .on_interval = end_interval,
				      .reports_on_quit = true,
				      .shares_output = trace->printer.fd != STDOUT_FILENO };

	if (!settings->command && !target_requested(&settings->target))
		settings->target.all_cpus = true;
	/* Each line that tacho writes would cause more. */
	if (target_requested(&settings->target))
		TRY_ALLOC(ranges_add(&capture->query.hidden_pids, (uint32_t)getpid(),
				     (uint32_t)getpid()));
	if (wants_stacks(trace) && !settings->sampling.call_graph.named)
		settings->sampling.call_graph.mode = CALL_GRAPH_BEST;
	settings->delay.starts_off = trace->delay_ms;
	vec_for_each(event, &capture->record.events.events) {
		TRY_ALLOC(vec_push(&capture->query.most_of_event, event->terms.most_shown));
		event->terms.most_shown = 0;
	}
	TRY(trace_capture_prepare(capture,
				  !trace->only_summary || capture->query.summary == SUMMARY_BY_FILE,
				  &invocation->notes));
	TRY(live_driver_open(&trace->live, settings, &capture->record.events, &client,
			     &invocation->notes));
	trace->input.stream.feed = &trace->live.source.feed;
	trace->input.path = "the trace";
	trace->input.jobs = trace->input.jobs ?: 1;
	TRY(pipeline_open(&trace->input, &invocation->notes, &trace->pipeline));
	TRY(begin(trace, !trace->only_summary));
	say_notes(&invocation->notes);

	/* The file has its name from the start, so that it can be followed, and survives a kill. */
	AUTO_CLOSE int fd = fcntl(trace->printer.fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return error_system(errno, "cannot write %s", trace->printer.name);
	trace->printer.fd = fd;
	TRY(destination_commit(&trace->destination));
	if (trace->delay_ms)
		trace->live.interval_end =
			deadline_after(monotonic_now(), trace->delay_ms * NS_PER_MS);
	TRY(live_driver_run(&trace->live));
	invocation->status = live_driver_wait(&trace->live);
	return finish(trace);
}

static MUST_USE struct error *check_recording(const struct trace_command *trace)
{
	const struct tracer *tracer = &trace->tracer;

	if (!tracer_has_syscalls(tracer) && !tracer->recording->formats && !tracer->has_faults)
		return error_new(ERROR_UNSUPPORTED,
				 "%s holds no system calls, tracepoints or faults\n"
				 "Record with 'tacho trace record'.",
				 tracer->recording->path);
	if (!tracer->has_texts && trace->capture.query.summary == SUMMARY_BY_FILE)
		return error_new(ERROR_UNSUPPORTED,
				 "%s does not say which files were used\n"
				 "Record with 'tacho trace record', as root.",
				 tracer->recording->path);
	if (trace->capture.runtime && !tracer->has_runtime)
		return error_new(ERROR_UNSUPPORTED,
				 "%s holds no sched:sched_stat_runtime events\n"
				 "Record with 'tacho trace record --sched'.",
				 tracer->recording->path);
	if (!tracer->has_stacks && wants_stacks(trace))
		return error_new(ERROR_UNSUPPORTED,
				 "%s holds no stacks\nRecord with 'tacho trace record -g'.",
				 tracer->recording->path);
	if (!tracer->has_texts && tracer_has_syscalls(tracer) && !trace->only_summary)
		notes_add(&trace->invocation->notes,
			  "%s holds no paths, addresses or names of files\n"
			  "'tacho trace record' reads them, as root.",
			  tracer->recording->path);
	return NULL;
}

static MUST_USE struct error *read_through(struct trace_command *trace, bool prints)
{
	TRY(input_open(&trace->input, trace->invocation, &trace->pipeline));
	TRY(begin(trace, prints));
	TRY(check_recording(trace));
	if (prints && !trace->style.json)
		return trace_printer_read_lines(&trace->printer, &trace->tracer, trace->pipeline);
	return tracer_read(&trace->tracer, trace->pipeline);
}

/* A file with losses is read twice, so that no call is timed across one that is told late. */
static MUST_USE struct error *read_knowing_losses(struct trace_command *trace)
{
	bool has_losses = false;

	if (!trace->only_summary)
		TRY(ordered_events_foresee_losses(trace->input.path, &has_losses));

	bool prints = !trace->only_summary && !has_losses;
	TRY(read_through(trace, prints));
	if (prints || (!has_losses && !ordered_events_need_second_pass(trace->pipeline)))
		return NULL;

	struct losses losses;
	struct error *error =
		ordered_events_keep_losses(trace->pipeline, &trace->tracer.tracker.losses, &losses);
	tracer_release(&trace->tracer);
	cleanup_pipeline(&trace->pipeline);
	trace->pipeline = NULL;
	trace->tracer = (struct tracer){ .tracker.losses = losses };
	return error ?: read_through(trace, !trace->only_summary);
}

static MUST_USE struct error *trace_recording(struct trace_command *trace)
{
	const struct trace_capture *capture = &trace->capture;
	const struct record_settings *settings = &capture->record.settings;
	struct target_request target = settings->target;
	struct filter *filter = &trace->input.filter;

	target.pids = target.tids = target.cpus = NULL;
	TRY(refuse_if(
		settings->command || target_requested(&target) || target.tree ||
			target.no_inherit || capture->record.events.events.count ||
			capture->faults || capture->syscalls == CHOICE_NO || capture->no_strings ||
			trace->delay_ms || settings->ring_size,
		"-i shows what was recorded, so it takes no command and no options on what to record\n"
		"Choose with -p, -t, -C, and -e with system calls."));
	if (settings->target.pids)
		TRY(parse_numbers(&filter->pids, settings->target.pids));
	if (settings->target.tids)
		TRY(parse_numbers(&filter->tids, settings->target.tids));
	if (settings->target.cpus)
		TRY(parse_numbers(&filter->cpus, settings->target.cpus));
	TRY(read_knowing_losses(trace));
	TRY(finish(trace));
	return destination_commit(&trace->destination);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(trace_command)
	trace = { .capture.record = record_request_default(invocation->system),
		  .style.shows_comm = true,
		  .invocation = invocation };
	struct tracer_query *query = &trace.capture.query;
	char **words = invocation->arguments.words;

	if (words[0] && text_equal(words[0], "record")) {
		invocation->arguments.words++;
		return command_run(&command_trace_record, invocation);
	}
	TRY(parse_arguments(invocation, &trace));
	words = invocation->arguments.words;
	TRY(refuse_if(words[0] && text_equal(words[0], "record") &&
			      !invocation->arguments.after_dashes,
		      "options go after 'trace record', not between the two words"));
	trace.capture.record.settings.command = invocation_workload(invocation);
	/* What concerns only the summary asks for one. */
	trace.only_summary |=
		trace.style.shows_errors || query->summary != SUMMARY_BY_THREAD || trace.most_rows;
	query->sums = trace.only_summary || trace.with_summary || trace.capture.runtime;
	trace.only_summary &= !trace.with_summary;
	trace.style.shows_runtime = trace.capture.runtime;
	query->announces = !trace.style.json;
	TRY(refuse_if(
		trace.only_summary && (query->longer_than || query->least_frames ||
				       query->most_entries || query->only_failures),
		"--duration, --failure, --min-stack and --max-events choose lines, and -s shows none\n"
		"Use -S for both."));
	ordered_events_prepare(&trace.input);
	TRY(open_output(&trace));
	return trace.input.path ? trace_recording(&trace) : trace_live(&trace);
}

static MUST_USE struct error *parse_milliseconds(void *field, const char *value)
{
	if (!read_duration(value, NS_PER_MS, field))
		return error_new(ERROR_USAGE, "'%s' is not a time such as 0.5, 20ms or 1s", value);
	return NULL;
}

static const struct option_word summaries[] = {
	{ "thread", SUMMARY_BY_THREAD },
	{ "total", SUMMARY_IN_TOTAL },
	{ "file", SUMMARY_BY_FILE },
	{ "cgroup", SUMMARY_BY_CGROUP },
	{ NULL },
};

#define DEBUGS_PERF \
	"It is for debugging perf. For the samples, use 'tacho trace record' and 'tacho report -D'."

static const struct option refused_options[] = {
	REFUSED(0, "force-btf",
		"Arguments are decoded by tacho's own tables. For their raw values, use -e syscalls:sys_enter_NAME."),
	REFUSED(0, "map-dump", "Use 'bpftool map dump'."),
	REFUSED(0, "print-sample", DEBUGS_PERF),
	REFUSED(0, "tool_stats", DEBUGS_PERF),
	END_OF_OPTIONS,
};

#define S struct trace_command
static const struct option further_options[] = {
	VERBOSE_OPTION(S, input),
	GROUP(S, input, on_off_options),
	END_OF_OPTIONS,
};

const struct command command_trace = {
	.name = "trace",
	.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.summary =
		"Show system calls with their paths, files and times, without stopping the program",
	.examples = "  tacho trace -e file -- make\n"
		    "  tacho trace -s -p 1234\n"
		    "  tacho trace --duration 10 --call-graph dwarf -p 1234\n"
		    "  tacho trace --summary-mode file -- ./server\n"
		    "  tacho trace record -- make && tacho trace -i perf.data --failure\n",
	.options =
		(const struct option[]){
			GROUP(S, capture.record.settings.target, target_options),
			LETTER(0, "no-inherit"),
			TEXT('i', "input", "FILE", S, input.path, "show a recording"),
			GROUP(S, capture, trace_capture_options),
			FLAG('s', "summary", S, only_summary, "only counts and times"),
			FLAG('S', "with-summary", S, with_summary,
			     "the calls, and then their summary"),
			ENUM(0, "summary-mode", S, capture.query.summary, summaries,
			     "what the summary is divided by"),
			FLAG(0, "errno-summary", S, style.shows_errors,
			     "the summary names the errors"),
			NUMBER(0, "max-summary", "N", S, most_rows, 0, INT32_MAX,
			       "at most N rows in each table"),
			CALL(0, "duration", "MS", S, capture.query.longer_than, parse_milliseconds,
			     "only calls that took longer: 0.5, 20ms, 1s"),
			FLAG(0, "failure", S, capture.query.only_failures,
			     "only calls that failed"),
			NUMBER(0, "max-events", "N", S, capture.query.most_entries, 1, INT64_MAX,
			       "end after N lines"),
			CALL(0, "call-graph", "MODE", S,
			     capture.record.settings.sampling.call_graph, parse_call_graph,
			     "stacks: dwarf (with or without frame pointers) or fp"),
			NUMBER(0, "max-stack", "N", S, input.max_stack, 1, INT32_MAX,
			       "stacks, of at most N frames"),
			NUMBER(0, "min-stack", "N", S, capture.query.least_frames, 1, INT32_MAX,
			       "stacks, and only what has at least N frames"),
			TEXT('o', "output", "FILE", S, output,
			     "write there, not to standard error"),
			FLAG(0, "json", S, style.json,
			     "one JSON object to a line, on standard output"),
			FLAG('T', "time", S, style.full_time,
			     "the clock's time, not that since the start"),
			FLAG(0, "comm", S, style.shows_comm, "threads' names (the default)"),
			FLAG(0, "show-cpu", S, style.shows_cpu, "the CPU"),
			FLAG(0, "libtraceevent_print", S, style.by_format,
			     "a tracepoint's fields as 'script' shows them"),
			NUMBER('D', "delay", "MS", S, delay_ms, 0, INT32_MAX,
			       "wait before tracing"),
			ALWAYS_SO(0, "sort-events", "always so: in the order of time"),
			GROUP(S, capture.record.settings, ring_options),
			FORCE_OPTION(S, input.stream.force),
			JOBS_OPTION(S, input.jobs),
			INCLUDE_UNABBREVIATED(further_options),
			ALWAYS_SO(0, "bpf-summary", "no effect: -s gives the same summary"),
			INCLUDE_UNABBREVIATED(refused_options),
			END_OF_OPTIONS,
		},
	.takes_operands = true,
	.run = run,
	.subcommands = (const struct command *const[]){ &command_trace_record, NULL },
};
