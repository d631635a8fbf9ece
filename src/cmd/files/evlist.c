#include "cmd/cli/command.h"
#include "stream/stream.h"
#include "view/records/event_listing.h"

struct evlist_settings {
	const char *input;
	bool force;
	enum color_choice color;
	struct event_details details;
};

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct evlist_settings settings = { .input = "perf.data" };
	const struct event_details *details = &settings.details;
	AUTO(stream) *stream = NULL;
	SCOPED(buffer) out = { 0 };
	char **operands;

	TRY(command_parse(&command_evlist, invocation, &settings, &operands));
	if (!operands)
		return NULL;
	if (details->groups && (details->attributes || details->rate || details->trace_fields))
		return error_new(
			ERROR_USAGE,
			"--group lists only names, so it cannot go with -v, -F or --trace-fields");
	TRY(stream_open(settings.input,
			(struct stream_options){ OFF_CPU_RAW, .force = settings.force },
			&invocation->notes, &stream));
	settings.details.colored = terminal_colors(invocation->terminal, settings.color);
	TRY(event_listing(stream_recording(stream), *details, &out));
	return print_paged(invocation, &out);
}

static const struct option options[] = {
	TEXT('i', "input", "FILE", struct evlist_settings, input, "the recording (perf.data)"),
	FLAG('F', "freq", struct evlist_settings, details.rate, "show the frequency or period"),
	FLAG('v', "verbose", struct evlist_settings, details.attributes,
	     "show the whole attribute"),
	FLAG('g', "group", struct evlist_settings, details.groups, "show which events form groups"),
	FLAG(0, "trace-fields", struct evlist_settings, details.trace_fields,
	     "show the fields of tracepoints"),
	FLAG('f', "force", struct evlist_settings, force,
	     "read a recording that belongs to someone else"),
	TABLE(struct evlist_settings, color, color_options),
	END_OF_OPTIONS,
};

const struct command command_evlist = {
	.syntax = {
		.name = "evlist",
		.usage = "[OPTIONS]",
		.summary = "List the events in a recording",
		.examples = "  tacho evlist -v -i perf.data\n",
		.options = options,
	},
	.run = run,
};
