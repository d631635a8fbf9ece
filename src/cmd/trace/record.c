/* tacho trace record: record, with the events that `trace -i` shows. */
#include "cmd/trace/capture.h"

static MUST_USE struct error *check_settings(const struct trace_capture *capture)
{
	const struct record_settings *settings = &capture->record.settings;
	const char *partial = settings->sampling.frequency    ? "--freq"
			      : settings->sampling.period > 1 ? "-c"
			      : settings->sampling.all_user   ? "--all-user"
			      : settings->overwrite	      ? "--overwrite"
							      : NULL;

	if (partial)
		return error_new(ERROR_USAGE,
				 "%s would leave events out, and system calls could not be timed\n"
				 "Choose among them with -e.",
				 partial);
	return refuse_if(settings->repeat, "a trace is of one run: leave --repeat out");
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(trace_capture) capture = { .record = record_request_default(invocation->system) };
	struct record_settings *settings = &capture.record.settings;

	TRY(parse_arguments(invocation, &capture));
	TRY(check_settings(&capture));
	/* As in perf, -e adds to the system calls. */
	if (capture.syscalls != CHOICE_NO)
		capture.syscalls = CHOICE_YES;
	if (!capture.record.events.events.count && !capture.faults && !settings->buildid_all &&
	    settings->sampling.call_graph.mode == CALL_GRAPH_NONE)
		settings->no_symbols = settings->no_buildid = true;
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
