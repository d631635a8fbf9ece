#include "explain/failure.h"

#include <errno.h>

#include "explain/cause.h"

static MUST_USE struct error *with_cause(struct error *error, int code, const struct cause *cause)
{
	if (error->kind != ERROR_NO_MEMORY)
		error->system_code = code;
	return error_explain(error, "%s\n%s", cause->why, cause->cure);
}

struct error *explain_open(const struct system *system, const struct failed_open *failure)
{
	struct cause cause = cause_of_open(system, failure);

	return with_cause(error_new(ERROR_UNSUPPORTED, "%s: %s", failure->name, cause.what),
			  failure->code, &cause);
}

struct error *explain_map(const struct system *system, int code, size_t ring_size, size_t rings)
{
	struct cause cause = cause_of_map(system, code, ring_size, rings);

	return with_cause(error_new(ERROR_SYSTEM, "%s", cause.what), code, &cause);
}

struct error *explain_filter(const char *event_name, const char *filter, int code)
{
	if (code != EINVAL)
		return error_system(code, "%s: cannot set the filter '%s'", event_name, filter);
	return error_new(ERROR_USAGE,
			 "%s: the kernel rejects the filter '%s'\n"
			 "A filter compares fields, as in 'pid == 1 && comm ~ \"k*\"'.\n"
			 "'tacho list --details %s' shows the fields.",
			 event_name, filter, event_name);
}

struct error *explain_opened(const struct opened_events *events, const char *verb,
			     struct notes *notes)
{
	const struct event_list *list = events->list;

	for (size_t i = 0; i < events->count; i++) {
		const struct open_failure *failure = &events->of[i].failure;
		const struct event *event = &list->events.items[i];
		struct failed_open facts = { .name = event->name,
					     .attr = &failure->attr,
					     .scope = failure->scope,
					     .code = failure->code,
					     .descriptors = events->descriptors_wanted };

		if (failure->code)
			return failure->in_filter
				       ? explain_filter(event->name, event->filter, failure->code)
				       : explain_open(list->system, &facts);
	}
	for (size_t i = 0; i < events->count; i++) {
		if (events->of[i].kept_to_user)
			explain_user_only(list->system, notes);
		if (events->of[i].ungrouped)
			notes_add(notes, "%s is %s on its own: its weak group did not open as one",
				  list->events.items[i].name, verb);
	}
	return NULL;
}

void explain_user_only(const struct system *system, struct notes *notes)
{
	struct machine_facts facts = facts_gather(system);

	notes_add(notes,
		  "the kernel is left out, as kernel.perf_event_paranoid is %d "
		  "(set it to 1, or %s)",
		  facts.paranoid,
		  facts.in_container ? "be root in a container with --cap-add PERFMON"
				     : "use sudo");
}

void explain_hidden_kernel(const struct system *system, struct notes *notes)
{
	struct cause cause = cause_of_hidden_kernel(system);

	notes_add(notes, "%s, so kernel functions have no names\n%s\n%s", cause.what, cause.why,
		  cause.cure);
}

void explain_silent(const struct system *system, const char *name, const struct event_attr *attr,
		    struct notes *notes)
{
	struct cause cause = cause_of_silence(system, attr);

	notes_add(notes, "%s: %s\n%s\n%s", name, cause.what, cause.why, cause.cure);
}
