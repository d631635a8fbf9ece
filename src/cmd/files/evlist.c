/* tacho evlist: the events in a recording. */
#include "cmd/common/input.h"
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

	TRY(parse_arguments(invocation, &settings));
	TRY(refuse_if(details->groups &&
			      (details->attributes || details->rate || details->trace_fields),
		      "--group lists only names, so it cannot go with -v, -F or --trace-fields"));
	TRY(stream_open(settings.input,
			(struct stream_options){ .off_cpu = OFF_CPU_RAW, .force = settings.force },
			&invocation->notes, &stream));
	settings.details.colored = terminal_colors(invocation->terminal, settings.color);
	TRY(event_listing(stream_recording(stream), *details, &out));
	return print_paged(invocation, &out);
}

#define S struct evlist_settings
static const struct option options[] = {
	INPUT_OPTION(S, input, "perf.data"),
	FLAG('F', "freq", S, details.rate, "show the frequency or period"),
	FLAG('v', "verbose", S, details.attributes, "show the whole attribute"),
	FLAG('g', "group", S, details.groups, "show which events form groups"),
	FLAG(0, "trace-fields", S, details.trace_fields, "show the fields of tracepoints"),
	FORCE_OPTION(S, force),
	GROUP(S, color, color_options),
	END_OF_OPTIONS,
};

const struct command command_evlist = {
	.name = "evlist",
	.usage = "[OPTIONS]",
	.summary = "List the events in a recording",
	.examples = "  tacho evlist -v -i perf.data\n",
	.options = options,
	.run = run,
};
