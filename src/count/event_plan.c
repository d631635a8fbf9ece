#include "count/event_plan.h"

#include "base/keyset.h"
#include "base/text.h"
#include "events/topdown.h"

/* Of other PMUs, such as msr and power, each event has a counter of its own, or nothing is known.
 */
static bool shares_counters(const struct pmu *pmu)
{
	return pmu->core ||
	       ((text_starts(pmu->name, "uncore_") || text_starts(pmu->name, "amd_")) &&
		!strstr(pmu->name, "free_running"));
}

static MUST_USE struct error *find_unit(struct event_plan *plan, struct event_list *list,
					struct plan_event *event)
{
	const struct event *first = &event->first;
	struct pmus *pmus;
	const char *slots;

	event->unit = NO_UNIT;
	if (!event_needs_counter(first) || (first->hybrid && first->has_siblings))
		return NULL;
	TRY(events_pmus(list, &pmus));

	const struct pmu *server = pmus_find_server(pmus, &first->attr);
	if (!server || !shares_counters(server))
		return NULL;
	for (event->unit = 0; event->unit < plan->units.count; event->unit++)
		if (plan->units.items[event->unit].pmu == server &&
		    plan->units.items[event->unit].boxes == event->count)
			return NULL;
	TRY(pmu_find_alias(list->system, pmus_find(pmus, server->name), "slots", &slots));
	TRY_ALLOC(vec_push(&plan->units,
			   (struct plan_unit){ .pmu = server,
					       .boxes = event->count,
					       .capacity = pmu_capacity_of(list, server),
					       .has_slots = slots }));
	return NULL;
}

/* Leaves out->count 0 if there is no such event. The list stays as it was. */
static MUST_USE struct error *try_text(struct event_list *list, const char *text,
				       struct plan_event *out)
{
	size_t newest = list->newest;

	TRY_ALLOC(text);
	*out = (struct plan_event){ .text = text };
	list->only_asking = true;

	AUTO(error) *error = events_parse(list, text);
	list->only_asking = false;
	if (error)
		return error->kind == ERROR_USAGE ? NULL : TAKE(error);
	out->first = list->events.items[list->newest];
	out->count = list->events.count - list->newest;
	list->events.count = list->newest;
	list->newest = newest;
	return NULL;
}

static bool count_the_same(const struct plan_event *a, const struct plan_event *b)
{
	return a->count == b->count && a->first.tool == b->first.tool && !a->first.probe &&
	       a->first.scale == b->first.scale && a->first.terms.cpus == b->first.terms.cpus &&
	       memcmp(&a->first.attr, &b->first.attr, sizeof(a->first.attr)) == 0;
}

static MUST_USE struct error *look_up(struct event_plan *plan, struct event_list *list,
				      struct plan_name *name)
{
	struct plan_event event;
	int head = (int)strcspn(name->name, ":");

	TRY(try_text(list, name->name, &event));
	if (event.count && event.first.hybrid && name->core && !strchr(name->name, '/'))
		TRY(try_text(list,
			     arena_format(&list->arena, "%s/%.*s/%s", name->core->name, head,
					  name->name, name->name + head + !!name->name[head]),
			     &event));
	name->event = KEY_NONE;
	if (!event.count)
		return NULL;
	for (name->event = 0; name->event < plan->events.count; name->event++)
		if (count_the_same(&plan->events.items[name->event], &event))
			return NULL;
	TRY(find_unit(plan, list, &event));
	if (event.unit != NO_UNIT)
		event.need = counter_need_of(&plan->units.items[event.unit].capacity, &event.first);
	TRY_ALLOC(vec_push(&plan->events, event));
	return NULL;
}

struct error *event_plan_find(struct event_plan *plan, struct event_list *list, const char *name,
			      const struct pmu *core, uint32_t *out)
{
	vec_for_each(known, &plan->names) {
		if (known->core == core && text_equal(known->name, name)) {
			*out = known->event;
			return NULL;
		}
	}

	struct plan_name new = { .name = arena_text(&list->arena, name), .core = core };
	TRY_ALLOC(new.name);
	TRY(look_up(plan, list, &new));
	TRY_ALLOC(vec_push(&plan->names, new));
	*out = new.event;
	return NULL;
}

/* Distinct events of one unit. */
struct event_set {
	uint32_t unit;
	uint32_t events[MOST_IN_GROUP];
	size_t count;
	bool overflowed;
};

static void set_add(struct event_set *set, uint32_t event)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->events[i] == event)
			return;
	set->overflowed |= set->count == MOST_IN_GROUP;
	if (!set->overflowed)
		set->events[set->count++] = event;
}

static bool set_fits(const struct event_plan *plan, const struct event_set *set)
{
	struct counter_need needs[MOST_IN_GROUP];

	for (size_t i = 0; i < set->count; i++)
		needs[i] = plan->events.items[set->events[i]].need;
	return !set->overflowed &&
	       counters_suffice(&plan->units.items[set->unit].capacity, needs, set->count);
}

/* KEY_NONE if the group lacks the event. */
static uint32_t member_in(const struct event_plan *plan, size_t group, uint32_t event)
{
	const struct plan_group *own = &plan->groups.items[group];

	for (size_t i = 0; i < own->count; i++)
		if (plan->members.items[own->members[i]].event == event)
			return own->members[i];
	return KEY_NONE;
}

/* The group that has to grow the least to hold the set; or the number of groups. */
static size_t best_group(const struct event_plan *plan, size_t first, const struct event_set *set)
{
	size_t best = plan->groups.count, least = SIZE_MAX;

	for (size_t group = first; least && group < plan->groups.count; group++) {
		const struct plan_group *own = &plan->groups.items[group];
		struct event_set both = *set;

		if (own->unit != set->unit)
			continue;
		for (size_t i = 0; i < own->count; i++)
			set_add(&both, plan->members.items[own->members[i]].event);
		if (both.count - own->count < least && set_fits(plan, &both)) {
			least = both.count - own->count;
			best = group;
		}
	}
	return best;
}

/* One metric's events on their way to members. */
struct event_placer {
	struct event_plan *plan;
	struct event_list *list;
	struct placing placing;
	const uint32_t *events;
	uint32_t *members;
	size_t count;
};

/* `group` may be the next new one. */
static MUST_USE struct error *put_set(struct event_placer *placer, const struct event_set *set,
				      size_t group)
{
	struct event_plan *plan = placer->plan;

	TRY_ALLOC(group < plan->groups.count ||
		  vec_push(&plan->groups, (struct plan_group){ .unit = set->unit }));

	struct plan_group *own = &plan->groups.items[group];
	for (size_t i = 0; i < set->count; i++) {
		if (member_in(plan, group, set->events[i]) != KEY_NONE)
			continue;
		TRY_ALLOC(vec_push(&plan->members,
				   (struct plan_member){ set->events[i], (uint32_t)group }));
		own->members[own->count++] = (uint32_t)plan->members.count - 1;
	}
	for (size_t i = 0; i < placer->count; i++)
		if (placer->members[i] == KEY_NONE)
			placer->members[i] = member_in(plan, group, placer->events[i]);
	return NULL;
}

static MUST_USE struct error *place_set(struct event_placer *placer, const struct event_set *set)
{
	return put_set(placer, set, best_group(placer->plan, placer->placing.first_group, set));
}

static bool needs_slots(const struct event_plan *plan, const struct plan_event *event)
{
	return event->unit != NO_UNIT && plan->units.items[event->unit].has_slots &&
	       attr_is_topdown_metric(&event->first.attr);
}

static MUST_USE struct error *add_slots(struct event_placer *placer, struct event_set *set)
{
	uint32_t slots;

	TRY(event_plan_find(placer->plan, placer->list, "slots",
			    placer->plan->units.items[set->unit].pmu, &slots));
	if (slots != KEY_NONE)
		set_add(set, slots);
	return NULL;
}

/* All of the unit's events as one set if they may be, and else those that need `slots`. */
static MUST_USE struct error *place_unit(struct event_placer *placer, uint32_t unit)
{
	struct event_set all = { .unit = unit }, led = { .unit = unit };

	for (size_t i = 0; i < placer->count; i++) {
		uint32_t event = placer->events[i];

		if (event == KEY_NONE || placer->plan->events.items[event].unit != unit)
			continue;
		set_add(&all, event);
		if (needs_slots(placer->plan, &placer->plan->events.items[event]))
			set_add(&led, event);
	}
	if (led.count) {
		TRY(add_slots(placer, &all));
		TRY(add_slots(placer, &led));
	}
	if (all.count && placer->placing.grouped && set_fits(placer->plan, &all))
		return place_set(placer, &all);
	return led.count ? place_set(placer, &led) : NULL;
}

static MUST_USE struct error *place_one(struct event_placer *placer, uint32_t event)
{
	struct event_plan *plan = placer->plan;
	struct event_set set = { .unit = plan->events.items[event].unit,
				 .events = { event },
				 .count = 1 };
	size_t group = placer->placing.first_group;

	while (group < plan->groups.count && member_in(plan, group, event) == KEY_NONE)
		group++;
	if (group == plan->groups.count && set.unit != NO_UNIT && placer->placing.grouped)
		return place_set(placer, &set);
	set.unit = NO_UNIT;
	return put_set(placer, &set, group);
}

struct error *event_plan_place(struct event_plan *plan, struct event_list *list,
			       struct placing placing, uint32_t *events, size_t count)
{
	AUTO_FREE uint32_t *wanted = calloc(count + 1, sizeof(*wanted));
	struct event_placer placer = { .plan = plan,
				       .list = list,
				       .placing = placing,
				       .events = wanted,
				       .members = events,
				       .count = count };

	TRY_ALLOC(wanted);
	for (size_t i = 0; i < count; i++) {
		wanted[i] = events[i];
		events[i] = KEY_NONE;
	}
	for (uint32_t unit = 0; unit < plan->units.count; unit++)
		TRY(place_unit(&placer, unit));
	for (size_t i = 0; i < count; i++)
		if (wanted[i] != KEY_NONE && events[i] == KEY_NONE)
			TRY(place_one(&placer, wanted[i]));
	return NULL;
}

static const struct plan_event *event_of(const struct event_plan *plan, uint32_t member)
{
	return &plan->events.items[plan->members.items[member].event];
}

static MUST_USE struct error *add_member(const struct event_plan *plan, uint32_t member,
					 struct event_list *list)
{
	TRY(events_parse(list, event_of(plan, member)->text));
	for (size_t i = list->newest; i < list->events.count; i++)
		list->events.items[i].member = member + 1;
	return NULL;
}

struct error *event_plan_add_group(const struct event_plan *plan, size_t group,
				   struct event_list *list)
{
	const struct plan_group *own = &plan->groups.items[group];
	size_t first = list->events.count, leader = 0;
	bool must_hold = false;

	for (size_t i = 0; i < own->count; i++) {
		const struct plan_event *event = event_of(plan, own->members[i]);

		leader = attr_is_topdown_slots(&event->first.attr) ? i : leader;
		must_hold |= needs_slots(plan, event);
	}
	TRY(add_member(plan, own->members[leader], list));
	for (size_t i = 0; i < own->count; i++)
		if (i != leader)
			TRY(add_member(plan, own->members[i], list));
	if (own->count == 1)
		return NULL;
	/* The kernel may know of a constraint that the tables do not tell. */
	for (size_t i = first; !must_hold && i < list->events.count; i++)
		list->events.items[i].modifiers |= MODIFIER_WEAK;
	return events_group_from(list, first);
}

void event_plan_release(struct event_plan *plan)
{
	vec_release(&plan->units);
	vec_release(&plan->names);
	vec_release(&plan->events);
	vec_release(&plan->members);
	vec_release(&plan->groups);
}
