/* tacho trace record: record, with the events that `trace -i` shows. */
#include "cmd/trace/capture.h"

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(trace_capture) capture = { .record = record_request_default(invocation->system) };
	struct record_settings *settings = &capture.record.settings;

	TRY(parse_arguments(invocation, &capture));
	TRY(record_refuse_gaps(settings, NULL, "system calls", "Choose among them with -e."));
	TRY(refuse_if(settings->repeat, "a trace is of one run: leave --repeat out"));
	/* As in perf, -e adds to the system calls. */
	if (capture.syscalls != CHOICE_NO)
		capture.syscalls = CHOICE_YES;
	if (capture.kernel_frames && !settings->sampling.call_graph.named &&
	    !settings->sampling.call_graph.mode)
		settings->sampling.call_graph.mode = CALL_GRAPH_BEST;
	if (!capture.faults)
		record_request_spare_names(&capture.record);
	TRY(trace_capture_prepare(&capture, !capture.record.dry_run, &invocation->notes));
	return record_request_run(&capture.record, invocation);
}

const struct command command_trace_record = {
	.name = "trace record",
	.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.summary = "Record system calls with their paths and files, for 'trace -i'",
	.examples = "  tacho trace record -- make\n"
		    "  tacho trace record -e file -p 1234 --duration 10s\n",
	.options =
		(const struct option[]){
			GROUP(struct trace_capture, record, record_request_options),
			WITHOUT("event"),
			WITHOUT("filter"),
			INCLUDE(trace_capture_options),
			LETTER(0, "pf"),
			WITHOUT("filter-pids"),
			END_OF_OPTIONS,
		},
	.not_built = record_request_not_built,
	.takes_operands = true,
	.run = run,
};
