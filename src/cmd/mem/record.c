/* tacho mem record: record, with the events that sample loads and stores on this processor. */
#include "cmd/mem/mem.h"
#include "cmd/record/request.h"

struct mem_record_settings {
	enum mem_type type;
	uint64_t least_latency;
	struct record_request record;
};

DEFINE_RELEASE(mem_record_settings, record_request, record)

#define S struct mem_record_settings
static const struct option options[] = {
	GROUP(S, record, record_request_options),
	LETTER(0, "tid"),
	UNABBREVIATED("latency"),
	ENUM('t', "type", S, type, mem_types, "what to sample; both by default"),
	LEAST_LATENCY_OPTION(0, S, least_latency),
	FLAG('U', NULL, S, record.settings.sampling.all_user, "the same as --all-user"),
	FLAG('K', NULL, S, record.settings.sampling.all_kernel, "the same as --all-kernel"),
	END_OF_OPTIONS,
};

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(mem_record_settings)
	settings = { .record = record_request_default(invocation->system) };

	TRY(parse_arguments(invocation, &settings));
	if (settings.record.events.events.count && (settings.type || settings.least_latency))
		return error_new(ERROR_USAGE,
				 "-t and --ldlat choose events, and so does -e\n"
				 "Write the latency as a term: -e mem-loads/ldlat=50/P");
	if (!settings.record.events.events.count)
		TRY(mem_add_events(&settings.record, settings.type, settings.least_latency,
				   &invocation->notes));
	settings.record.fields.data = settings.record.fields.weight = true;
	return record_request_run(&settings.record, invocation);
}

const struct command command_mem_record = {
	.name = "mem record",
	.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.summary = "Sample loads and stores, with their addresses, sources and latencies",
	.examples = "  tacho mem record -- ./program\n"
		    "  tacho mem record -t load --ldlat 100 -g -- ./program\n",
	.options = options,
	.not_built = record_request_not_built,
	.takes_operands = true,
	.run = run,
};
