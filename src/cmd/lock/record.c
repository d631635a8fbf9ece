/* tacho lock record: record, with the events that begin and end each wait for a kernel lock. */
#include "cmd/lock/lock.h"
#include "events/tracepoints.h"

/* As many as perf keeps. */
enum { USUAL_FRAMES = 8 };

static MUST_USE struct error *add_events(struct event_list *events)
{
	int64_t id;

	TRY(tracepoint_id(events, "lock:contention_begin", &id));
	if (id < 0)
		return error_new(
			ERROR_UNSUPPORTED,
			"this kernel has no tracepoint lock:contention_begin\n"
			"It came with Linux 5.19. 'tacho record --off-cpu' shows where threads sleep on any kernel.");
	return events_parse(events, "lock:contention_begin,lock:contention_end");
}

struct error *lock_record_prepare(struct record_request *request)
{
	struct call_graph *graph = &request->settings.sampling.call_graph;

	if (!graph->named && graph->mode == CALL_GRAPH_NONE)
		*graph = (struct call_graph){ .mode = CALL_GRAPH_FP, .max_frames = USUAL_FRAMES };
	request->settings.no_runtime_flags = true;
	return add_events(&request->events);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(record_request) request = record_request_default(invocation->system);

	TRY(parse_arguments(invocation, &request));
	TRY(record_refuse_gaps(
		&request.settings, request.settings.target.cpus ? "-C" : NULL, "waits",
		"Record without it; 'lock contention' can choose with -p, -C, -Y, -L and -S."));
	TRY(lock_record_prepare(&request));
	return record_request_run(&request, invocation);
}

const struct command command_lock_record = {
	.name = "lock record",
	.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.summary = "Record every wait for a lock in the kernel",
	.examples = "  tacho lock record -- ./program\n"
		    "  tacho lock record -a --call-graph fp,32 -- sleep 10\n",
	.options = record_request_options,
	.not_built = record_request_not_built,
	.takes_operands = true,
	.run = run,
};
