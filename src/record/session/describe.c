/* The header features that describe a session. */
#include "perfdata/runs.h"
#include "record/session/calls.h"
#include "record/session/session.h"
#include "resolve/probe/marker_arguments.h"
#include "tracefmt/collect.h"

static MUST_USE struct error *describe_tracepoints(const struct event_list *list,
						   struct payloads *payloads)
{
	AUTO_VEC(struct tracepoint_wanted) wanted = { 0 };

	vec_for_each(event, &list->events)
		if (event->attr.type == EVENT_TYPE_TRACEPOINT)
			TRY_ALLOC(vec_push(&wanted, (struct tracepoint_wanted){ event->attr.config,
										event->name }));
	if (!wanted.count)
		return NULL;
	return tracing_data_collect(list->system, wanted.items, wanted.count,
				    payloads_set(payloads, FEATURE_TRACING_DATA));
}

struct error *session_describe(const struct session *session, struct payloads *payloads)
{
	const struct record_settings *settings = session->settings;

	TRY(describe_machine(session->list->system, payloads));
	if (settings->command_line)
		describe_command_line(settings->command_line, settings->secret_words, payloads);
	if (settings->calls.texts.count)
		describe_calls(&session->plan, payloads);
	if (settings->sampling.clock != CLOCK_OF_KERNEL)
		describe_clock(settings->sampling.clock, payloads);
	/* An empty list tells that a killed recording holds more than one run. */
	if (settings->repeat)
		describe_runs((struct command_runs){ 0 }, payloads);
	vec_for_each(event, &session->list->events)
		if (event->attr.branch_sample_type &&
		    (settings->sampling.branches || event->terms.branches))
			payloads_set(payloads, FEATURE_BRANCH_STACK);
	describe_markers(session->list, payloads);
	return describe_tracepoints(session->list, payloads);
}
