#include "count/reasons.h"

#include <errno.h>

#include "base/text.h"
#include "events/topdown.h"
#include "explain/cause.h"

/* A diagnosis costs trials, so a long list of failures gets only so many. */
enum { MOST_DIAGNOSES = 32, MOST_NAMES = 6 };

/* Events that failed for one cause. */
struct complaint {
	struct cause cause;
	const char *names[MOST_NAMES];
	size_t count;
};

static struct failed_open failure_of(const struct counting *counting, size_t index)
{
	const struct open_failure *failure = &counting->opened_events.of[index].failure;

	return (struct failed_open){ .name = counts_counter(&counting->counts, index)->asked,
				     .attr = &failure->attr,
				     .scope = failure->scope,
				     .code = failure->code,
				     .descriptors = counting->opened_events.descriptors_wanted };
}

static void add_name(struct complaint *complaint, const char *name)
{
	for (size_t i = 0; i < MIN(complaint->count, MOST_NAMES); i++)
		if (text_equal(complaint->names[i], name))
			return;
	if (complaint->count < MOST_NAMES)
		complaint->names[complaint->count] = name;
	complaint->count++;
}

static void note_complaint(struct notes *notes, const struct complaint *complaint)
{
	SCOPED(buffer) names = { 0 };

	for (size_t i = 0; i < MIN(complaint->count, MOST_NAMES); i++)
		buffer_printf(&names, "%s%s", i ? ", " : "", complaint->names[i]);
	if (complaint->count > MOST_NAMES)
		buffer_printf(&names, " and %zu more", complaint->count - MOST_NAMES);
	if (complaint->count)
		notes_add(notes, "%s: %s\n%s\n%s", buffer_as_text(&names), complaint->cause.what,
			  complaint->cause.why, complaint->cause.cure);
}

static MUST_USE struct error *note_failures(struct counting *counting)
{
	AUTO_VEC(struct complaint) complaints = { 0 };
	size_t diagnoses = 0;

	for (size_t i = 0; i < counting->opened_events.count; i++) {
		if (!counting->opened_events.of[i].failure.code ||
		    counts_counter(&counting->counts, i)->omitted)
			continue;
		if (diagnoses++ == MOST_DIAGNOSES) {
			notes_add(counting->reasons, "more events failed than are explained here");
			break;
		}

		struct failed_open failure = failure_of(counting, i);
		struct cause cause = cause_of_open(counting->list->system, &failure);
		size_t same = 0;
		while (same < complaints.count &&
		       !text_equal(complaints.items[same].cause.why, cause.why))
			same++;
		TRY_ALLOC(same < complaints.count ||
			  vec_push(&complaints, (struct complaint){ .cause = cause }));
		add_name(&complaints.items[same], failure.name);
	}
	vec_for_each(complaint, &complaints)
		note_complaint(counting->reasons, complaint);
	return NULL;
}

static MUST_USE struct error *check_failures(const struct counting *counting)
{
	const struct system *system = counting->list->system;
	struct failed_open refused = { 0 };
	bool any_open = false;

	for (size_t i = 0; i < counting->opened_events.count; i++) {
		const struct opened_event *opened = &counting->opened_events.of[i];
		const struct event *event = &counting->list->events.items[i];
		struct failed_open failure = failure_of(counting, i);

		if (failure.code && opened->failure.in_filter)
			return explain_filter(event->name, event->filter, failure.code);
		if (failure.code == EMFILE || failure.code == ENFILE)
			return explain_open(system, &failure);
		any_open |= opened->descriptors.count > 0;
		if (!refused.code && failure_is_refusal(&failure))
			refused = failure;
	}
	return refused.code && !any_open ? explain_open(system, &refused) : NULL;
}

/* The kernel takes these modifiers, and counts as if they were not there. */
static void note_idle_modifiers(struct notes *notes, const struct event *event)
{
	unsigned levels = event->modifiers & (MODIFIER_USER | MODIFIER_KERNEL);

	if (attr_is_clock(&event->attr) && (event->modifiers & MODIFIER_LEVELS) &&
	    levels != (MODIFIER_USER | MODIFIER_KERNEL))
		notes_add(
			notes,
			"the clocks count time in user space and in the kernel, whatever u or k says\n"
			"user_time and system_time tell the two apart.");
	if (!event_needs_counter(event) && (event->attr.flags & ATTR_EXCLUDE_HOST))
		notes_add(notes,
			  "events that the kernel counts take in the host too, whatever G says\n"
			  "Only the processor's own events can be kept to guests.");
}

static MUST_USE struct error *note_trace(struct counting *counting, const struct event *event)
{
	struct pmus *pmus;

	if (event->attr.type <= EVENT_TYPE_BREAKPOINT)
		return NULL;
	TRY(events_pmus(counting->list, &pmus));

	const struct pmu *pmu = pmus_find_server(pmus, &event->attr);
	if (pmu && pmu_writes_trace(pmu))
		notes_add(counting->reasons,
			  "%s counts nothing: %s writes a trace\nRecord and decode it with perf.",
			  event->name, pmu->name);
	return NULL;
}

/* Before Ice Lake, the slots are the core's, and each of its two threads is given half of them. */
static bool shares_slots(const struct counting *counting)
{
	vec_for_each(binding, &counting->metrics->bindings) {
		const struct metric *metric = &counting->metrics->all.items[binding->metric];

		for (size_t i = 0; metric->definition.group && i < metric->formula.operand_count;
		     i++)
			if (text_equal(metric->formula.operands[i], "topdown-total-slots") &&
			    counting->counts.counters.items[binding->counters[i]]
					    .event->attr.config &
				    INTEL_ANY_THREAD)
				return true;
	}
	return false;
}

static MUST_USE struct error *check_whole_cores(struct counting *counting)
{
	const struct target *target = counting->target;

	if (!shares_slots(counting))
		return NULL;
	if (target->kind != TARGET_CPUS || target->cgroups.count ||
	    counting->plan.rules.grouping == BY_CPU)
		return error_new(
			ERROR_UNSUPPORTED,
			"top-down shares are known only for whole cores here\n"
			"This processor counts the slots of a core's two threads together.\n"
			"Use -a --per-core, and keep the program on one core with taskset.");
	if (target->cpus_chosen)
		notes_add(counting->reasons,
			  "top-down shares are right only if -C names both threads of each core");
	return NULL;
}

struct error *reasons_for_opening(struct counting *counting)
{
	struct complaint split = {
		.cause = { .what = "their group was split",
			   .why = "The kernel cannot count them at once: they are on different "
				  "PMUs, or too many for one.",
			   .cure = "Each is counted alone, so they may not cover the same time." }
	};
	bool kept_to_user = false;

	TRY(check_whole_cores(counting));
	TRY(check_failures(counting));
	for (size_t i = 0; i < counting->opened_events.count; i++) {
		const struct opened_event *opened = &counting->opened_events.of[i];
		const struct event *event = &counting->list->events.items[i];
		const struct counter *counter = counts_counter(&counting->counts, i);

		kept_to_user |= opened->kept_to_user;
		note_idle_modifiers(counting->reasons, event);
		if (opened->descriptors.count)
			TRY(note_trace(counting, event));
		if (opened->ungrouped)
			add_name(&split, counter->name);
		if (!opened->failure.code && !opened->descriptors.count && event->cpus &&
		    !event->is_default && (!counter->merged || !event->hybrid))
			notes_add(counting->reasons, "%s counts on none of the chosen CPUs",
				  counter->name);
		if (counting->target->kind == TARGET_THREADS && counting->target->cpus_chosen &&
		    opened->descriptors.count && event_needs_counter(event) && !event->cpu_wide)
			notes_add(
				counting->reasons,
				"hardware counts of threads on chosen CPUs are not scaled\n"
				"A wait for a counter looks like time on another CPU: count no more "
				"events than there are counters.");
	}
	if (kept_to_user)
		explain_user_only(counting->list->system, counting->reasons);
	note_complaint(counting->notes, &split);
	return note_failures(counting);
}

static bool is_offcore(const struct event_attr *attr)
{
	return attr->type == EVENT_TYPE_RAW && attr->config1 &&
	       code_is_offcore((uint8_t)attr->config);
}

/* Whether a zero, after this much running, shows that the hardware does not deliver. */
static bool is_suspiciously_zero(const struct event *event, const struct count_cell *cell)
{
	const struct event_attr *attr = &event->attr;
	bool always_rises = attr->type == EVENT_TYPE_HARDWARE &&
			    (uint32_t)attr->config <= HARDWARE_INSTRUCTIONS;

	return cell->running > 10 * NS_PER_MS && cell->value.mean == 0 && !event->modifiers &&
	       ((always_rises && cell->on_task) || is_offcore(attr));
}

void reasons_for_counts(struct counting *counting)
{
	const struct counts *counts = &counting->counts;
	const struct system *system = counting->list->system;
	struct complaint starved = { 0 };
	bool partial = false, one_kind = false;
	size_t largest_group = 1;

	for (size_t i = 0; i < counts->cells.count; i++) {
		const struct count_cell *cell = &counts->cells.items[i];
		const struct counter *counter = &counts->counters.items[i % counts->counters.count];

		if (cell->running < cell->enabled && cell->unscaled) {
			one_kind = true;
		} else if (cell->enabled && !cell->running) {
			add_name(&starved, counter->name);
			largest_group =
				MAX(largest_group,
				    events_group_size(counting->list, counter->event->leader));
		} else if (cell->running < cell->enabled) {
			partial = true;
		} else if (is_suspiciously_zero(counter->event, cell) &&
			   facts_gather(system).hypervisor) {
			explain_silent(system, counter->name, &counter->event->attr,
				       counting->reasons);
		}
	}
	if (starved.count)
		starved.cause = cause_of_no_counter(system, largest_group);
	note_complaint(counting->reasons, &starved);
	if (one_kind)
		notes_add(counting->reasons,
			  "an event of one kind of core covers only the share of time shown, "
			  "and is not scaled");
	if (partial)
		notes_add(counting->reasons,
			  "counts with a percentage are %s: they had a counter for that share of "
			  "the time\nCount fewer events at once for exact ones%s",
			  counts->rules.scale ? "estimates" : "partial",
			  facts_gather(system).nmi_watchdog
				  ? ", or free the NMI watchdog's counter: sudo sysctl "
				    "kernel.nmi_watchdog=0"
				  : ".");
}
