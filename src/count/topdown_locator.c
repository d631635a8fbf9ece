/* Which event to sample, to find the code in which a top-down share arises. */
#include "base/text.h"
#include "count/topdown.h"
#include "count/vendor_metrics.h"

#define ADVICE "Sample with: "

/* For shares of which the tables give no advice. The first event that exists here is taken. */
static const struct {
	const char *shares, *events;
} usual_events[] = {
	{ "bad_speculation branch_mispredicts bad_speculation_mispredicts bad_speculation_from_mispredicts",
	  "branch-misses" },
	{ "frontend_bound",
	  "de_no_dispatch_per_slot.no_ops_from_frontend;stall_slot_frontend;stall_frontend" },
	{ "backend_bound",
	  "de_no_dispatch_per_slot.backend_stalls;stall_slot_backend;stall_backend" },
	{ "backend_bound_memory backend_bound_by_memory", "ex_no_retire.load_not_complete" },
	{ "memory_bound", "cycle_activity.stalls_mem_any;exe_activity.bound_on_loads" },
	{ "retiring", "instructions" },
};

/* Names with ';' between them, up to a space. "_PS" asks for precision, and is no part of a name.
 */
static MUST_USE struct error *first_that_exists(struct topdown *topdown, const char *names,
						const char **out)
{
	SCOPED(event_plan) plan = { 0 };
	AUTO_FREE char *copy = strndup(names, strcspn(names, " "));
	char *rest = copy;
	uint32_t event;

	TRY_ALLOC(copy);
	if (text_ends(copy, "."))
		copy[strlen(copy) - 1] = '\0';
	for (char *name; !*out && (name = strsep(&rest, ";"));) {
		if (text_ends(name, "_PS"))
			name[strlen(name) - strlen("_PS")] = '\0';
		TRY(event_plan_find(&plan, topdown->list, name, topdown->core, &event));
		if (event == KEY_NONE)
			continue;

		const char *text = plan.events.items[event].text;
		TRY_ALLOC(*out = arena_format(&topdown->arena, "%s%sP", text,
					      strpbrk(text, "/:") ? "" : ":"));
	}
	return NULL;
}

static MUST_USE struct error *event_for(struct topdown *topdown, const struct topdown_share *share,
					const char **out)
{
	const struct vendor_metric *vendor = share->definition.vendor;
	const char *advice = vendor ? strstr(vendor->entry.description, ADVICE) : NULL;

	if (advice)
		TRY(first_that_exists(topdown, advice + strlen(ADVICE), out));
	for (size_t i = 0; i < COUNT_OF(usual_events); i++)
		if (text_has_word(usual_events[i].shares, topdown_share_name(share)))
			TRY(first_that_exists(topdown, usual_events[i].events, out));
	return NULL;
}

struct error *topdown_locator(struct topdown *topdown, size_t share, struct topdown_locator *out)
{
	*out = (struct topdown_locator){ .share = share };
	for (; out->share != NO_SHARE; out->share = topdown->shares.items[out->share].parent) {
		TRY(event_for(topdown, &topdown->shares.items[out->share], &out->event));
		if (out->event)
			return NULL;
	}
	return first_that_exists(topdown, "cycles", &out->event);
}
