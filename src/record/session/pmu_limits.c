#include "record/session/pmu_limits.h"

#include "events/memory.h"
#include "explain/trial.h"

/* Linux 6.1 lets IBS open with branch records, and leaves them empty. */
static MUST_USE struct error *keep_branches_from_ibs(struct event *event)
{
	if (event->beside_cores || !(event->modifiers & MODIFIER_MOST_PRECISE))
		return error_new(ERROR_UNSUPPORTED,
				 "%s: no branch records\n"
				 "It is sampled by AMD's IBS, which records none.\n"
				 "Sample cycles, without the modifier p.",
				 event->name);
	event->attr.flags &= ~ATTR_PRECISE_MASK;
	return NULL;
}

/* An Intel host turns its precise events off whenever it enters a guest. */
static MUST_USE struct error *keep_guests_in_sight(const struct plan_input *in, struct event *event)
{
	if (!in->settings->sampling.wants_guests || !attr_precision(&event->attr) ||
	    event->attr.flags & ATTR_EXCLUDE_GUEST)
		return NULL;
	if (event->is_default)
		return event_drop_precision(in->list, event);
	notes_add(in->notes,
		  "%s is precise, and an Intel host takes no such samples inside guests\n"
		  "Leave out p and P.",
		  event->name);
	return NULL;
}

/* At the highest precision, the loads' group would take the one counter that can sample stores. */
static void spare_counter_of_stores(struct event *event)
{
	uint64_t precision = MIN(attr_precision(&event->attr), 2);

	if (event_is_loads_companion(event) && event->modifiers & MODIFIER_MOST_PRECISE)
		event->attr.flags =
			(event->attr.flags & ~ATTR_PRECISE_MASK) | precision << ATTR_PRECISE_SHIFT;
}

struct error *pmu_limits_apply(const struct plan_input *in, struct event *event)
{
	struct pmus *pmus;

	if (!event_needs_counter(event))
		return NULL;
	spare_counter_of_stores(event);
	TRY(keep_guests_in_sight(in, event));
	TRY(events_pmus(in->list, &pmus));

	const struct pmu *pmu = pmus_find_server(pmus, &event->attr);
	if (!pmu)
		return NULL;
	if (pmu_writes_trace(pmu))
		return error_new(ERROR_UNSUPPORTED,
				 "%s: recording a hardware trace is not built yet\n"
				 "%s writes a trace, and takes no samples.\n"
				 "Record and decode it with perf, or sample cycles.",
				 event->name, pmu->name);
	if (pmu_is_ibs(pmu) && (event->attr.sample_type & SAMPLE_BRANCH_STACK))
		return keep_branches_from_ibs(event);
	if (pmu_ignores_precision(pmu) && (event->modifiers & MODIFIER_PRECISE)) {
		struct cause cause = cause_of_ignored_precision();

		notes_add(in->notes, "%s: %s\n%s\n%s", event->written, cause.what, cause.why,
			  cause.cure);
	}
	return NULL;
}

static bool samples_a_core(const struct event_list *list)
{
	vec_for_each(event, &list->events)
		if (event_needs_counter(event) && !event->beside_cores)
			return true;
	return false;
}

struct error *pmu_limits_check_delivery(const struct plan_input *in)
{
	struct event_list *list = in->list;
	struct trial trial = { .sample_type = SAMPLE_IP, .run = true };
	struct cause cause;

	if (!samples_a_core(list) || !facts_gather(list->system).hypervisor ||
	    trial_of(list, "cycles:u", trial, &cause) || !cause.silent)
		return NULL;
	if (!list->events.items[0].is_default) {
		notes_add(in->notes,
			  "hardware events may give no samples here\n%s\n"
			  "Sample with -e cpu-clock.",
			  cause.why);
		return NULL;
	}
	notes_add(in->notes, "sampling cpu-clock (this guest's cycles give no samples)");
	list->events.count = 0;
	TRY(events_parse(list, "cpu-clock"));
	list->events.items[0].is_default = true;
	return NULL;
}
