/* tacho record: samples a command, running processes or the whole machine into perf.data. */
#include "cmd/record/request.h"

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(record_request) request = record_request_default(invocation->system);

	TRY(parse_arguments(invocation, &request));
	return record_request_run(&request, invocation);
}

const struct command command_record = {
	.name = "record",
	.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.summary = "Sample a command, running processes or the whole machine",
	.examples = "  tacho record -g -- ./program\n"
		    "  tacho record -g -p 1234 --duration 10s\n"
		    "  tacho record -a -F 99 -g -- sleep 30\n"
		    "  tacho record -e sched:sched_switch --filter 'prev_state == 2' -a\n"
		    "  tacho record -- ./program | tacho script\n",
	.options = record_request_options,
	.not_built = record_request_not_built,
	.takes_operands = true,
	.run = run,
};
