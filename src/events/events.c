#include "events/events.h"

#include <errno.h>

#include "base/text.h"
#include "events/lookup.h"
#include "events/modifiers.h"
#include "events/tables.h"
#include "events/vendor.h"

struct error *events_pmus(struct event_list *list, struct pmus **out)
{
	if (!list->pmus) {
		list->pmus = arena_new(&list->arena, struct pmus);
		TRY_ALLOC(list->pmus);
		TRY(pmus_read(list->system, list->pmus));
	}
	*out = list->pmus;
	return NULL;
}

struct error *events_tracefs(struct event_list *list, const char **out)
{
	if (!list->tracefs.folder)
		TRY(tracefs_find(list->system, &list->tracefs));
	*out = list->tracefs.folder;
	return NULL;
}

struct error *events_choose_pmu(struct event_list *list, const char *typed)
{
	struct pmus *pmus;

	if (list->events.count || list->only_pmu)
		return error_new(ERROR_USAGE, "choose the PMU once, and before any -e");
	TRY(events_pmus(list, &pmus));
	vec_for_each(pmu, &pmus->all)
		if (pmu_matches(pmu, typed))
			list->only_pmu = typed;
	if (list->only_pmu)
		return NULL;
	return error_new(ERROR_USAGE, "this machine has no PMU '%s'\nThey are in " PMU_FOLDER ".",
			 typed);
}

struct error *events_choose_core(struct event_list *list, const char *typed)
{
	SCOPED(buffer) kinds = { 0 };
	struct pmus *pmus;

	TRY(events_pmus(list, &pmus));
	if (pmus->cores < 2)
		return error_new(ERROR_USAGE, "this processor has no kinds of core to choose from");
	vec_for_each(pmu, &pmus->all) {
		const char *kind = strrchr(pmu->name, '_');

		if (!pmu->core)
			continue;
		if (text_equal(pmu->name, typed) || (kind && text_equal(kind + 1, typed)))
			return events_choose_pmu(list, pmu->name);
		buffer_printf(&kinds, "%s%s", kinds.size ? ", " : "", pmu->name);
	}
	return error_new(ERROR_USAGE, "this processor has no kind of core '%s'\nIt has %s.", typed,
			 buffer_as_text(&kinds));
}

bool events_leave_out_core(const struct event_list *list, const struct pmu *pmu)
{
	if (!list->only_pmu || !pmu->core || pmu_matches(pmu, list->only_pmu))
		return false;
	vec_for_each(other, &list->pmus->all)
		if (other->core && pmu_matches(other, list->only_pmu))
			return true;
	return false;
}

bool event_tells_guests_apart(const struct event_list *list, const struct event *event)
{
	return event_needs_counter(event) &&
	       (!event->pmu || pmus_find(list->pmus, event->pmu)->core);
}

void event_list_release(struct event_list *list)
{
	if (list->pmus)
		pmus_release(list->pmus);
	free(list->vendor);
	machine_tables_free(list->tables);
	tracefs_release(&list->tracefs);
	vec_release(&list->events);
	arena_release(&list->arena);
	*list = (struct event_list){ .system = list->system };
}

size_t events_group_size(const struct event_list *list, size_t leader)
{
	size_t end = leader + 1;

	assert(leader < list->events.count);

	while (end < list->events.count && list->events.items[end].leader == leader)
		end++;
	return end - leader;
}

void events_ungroup(struct event_list *list, size_t leader)
{
	for (size_t i = leader + events_group_size(list, leader); i-- > leader;) {
		list->events.items[i].leader = i;
		list->events.items[i].group_name = NULL;
	}
}

/* A member of a group that is being sorted into one group for each PMU. */
struct group_member {
	struct event event;
	size_t group, position;
};

static int compare_members(const void *left, const void *right)
{
	const struct group_member *a = left, *b = right;

	return a->group != b->group ? COMPARE(a->group, b->group)
				    : COMPARE(a->position, b->position);
}

/* Whether one of the names stood for several events, as "cycles" does on a hybrid processor. */
static bool fans_out(const struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (events[i].has_siblings)
			return true;
	return false;
}

static bool stays_as_written(const struct event *events, size_t count, const char *modifiers)
{
	for (size_t i = 0; i < count; i++)
		if (events[i].modifiers & MODIFIER_AS_WRITTEN)
			return true;
	return modifiers && strchr(modifiers, 'X');
}

/* Which group the event joins: that of its PMU, or for a software event the first. */
static size_t group_of(const struct event_list *list, const struct event *event, size_t fallback)
{
	if (!event->cpus)
		return fallback;
	return (size_t)(pmus_find(list->pmus, event->pmu) - list->pmus->all.items);
}

/*
 * A group cannot span hardware PMUs, so {cycles,instructions} on a hybrid processor is one group
 * for each kind of core. The same goes for uncore boxes. Tool events stand apart, after it.
 */
static MUST_USE struct error *form_groups(struct event_list *list, size_t first,
					  const struct event_clause *clause)
{
	struct event *events = &list->events.items[first];
	size_t count = list->events.count - first, lowest = SIZE_MAX, leader = 0;
	AUTO_FREE struct group_member *members = calloc(count, sizeof(*members));
	bool split =
		fans_out(events, count) && !stays_as_written(events, count, clause->modifiers.text);

	TRY_ALLOC(members);
	for (size_t i = 0; split && i < count; i++)
		lowest = MIN(lowest, group_of(list, &events[i], SIZE_MAX));
	for (size_t i = 0; i < count; i++) {
		size_t group = split ? group_of(list, &events[i], lowest) : 0;

		members[i] = (struct group_member){ .event = events[i],
						    .group = events[i].tool ? SIZE_MAX : group,
						    .position = i };
	}
	qsort(members, count, sizeof(*members), compare_members);
	for (size_t i = 0; i < count; i++) {
		if (members[i].event.tool || members[i].group != members[leader].group)
			leader = i;
		events[i] = members[i].event;
		events[i].leader = first + leader;
		events[i].group_name = events[i].tool ? NULL : clause->name.text;
	}
	return NULL;
}

static MUST_USE struct error *apply_to_group(struct event_list *list, const char *text,
					     const struct event_clause *clause, size_t first)
{
	const unsigned leaders_only = MODIFIER_PINNED | MODIFIER_EXCLUSIVE;
	struct event *events = list->events.items;

	TRY(form_groups(list, first, clause));
	for (size_t i = first; i < list->events.count; i++) {
		struct event *leader = &events[events[i].leader];

		if (leader != &events[i] && (events[i].modifiers & leaders_only))
			return error_explain(
				error_new(ERROR_USAGE, "%s: D and e are for a whole group",
					  events[i].name),
				"Put them on its first event, or after the closing brace.");
		TRY(modifiers_apply(text, clause->modifiers, &events[i]));
		if (leader != &events[i])
			events[i].attr.flags &= ~(ATTR_PINNED | ATTR_EXCLUSIVE);
		leader->modifiers |= events[i].modifiers & MODIFIER_WEAK;
	}
	return NULL;
}

struct error *events_group_from(struct event_list *list, size_t first)
{
	return apply_to_group(list, "", &(struct event_clause){ 0 }, first);
}

struct error *events_group_all(struct event_list *list)
{
	return list->events.count ? events_group_from(list, 0) : NULL;
}

struct error *events_repeat_for(struct event_list *list, const struct listing *cgroups)
{
	size_t count = list->events.count;

	if (count * cgroups->names.count > MAX_LISTED_EVENTS)
		return error_new(
			ERROR_LIMIT,
			"%zu events for each of %zu cgroups are more than the limit of %d\n"
			"Name fewer of either.",
			count, cgroups->names.count, MAX_LISTED_EVENTS);
	for (size_t i = 0; i < count; i++)
		list->events.items[i].cgroup = cgroups->names.items[0];
	for (size_t copy = 1; copy < cgroups->names.count; copy++)
		for (size_t i = 0; i < count; i++) {
			struct event event = list->events.items[i];

			event.cgroup = cgroups->names.items[copy];
			event.leader += list->events.count - i;
			TRY_ALLOC(event.tool || vec_push(&list->events, event));
		}
	return NULL;
}

static MUST_USE struct error *parse_clause(struct event_list *list, struct event_scanner *scanner)
{
	SCOPED(event_clause) clause = { 0 };
	size_t first = list->events.count;

	TRY(scan_clause(scanner, &clause));
	vec_for_each(phrase, &clause.phrases)
		TRY(lookup_phrase(list, scanner->text, phrase));
	for (size_t i = first; i < list->events.count; i++)
		list->events.items[i].leader = i;
	return clause.braced ? apply_to_group(list, scanner->text, &clause, first) : NULL;
}

struct error *events_parse(struct event_list *list, const char *text)
{
	struct event_scanner scanner = { .text = text, .arena = &list->arena };
	size_t first = list->events.count;

	do {
		struct error *error = parse_clause(list, &scanner);

		if (error) {
			list->events.count = first;
			list->lacked_memory |= error->kind == ERROR_NO_MEMORY;
			return error;
		}
	} while (!scanner_done(&scanner));
	list->newest = first;
	return NULL;
}

struct error *events_add_filter(struct event_list *list, const char *filter)
{
	if (!list->events.count)
		return error_new(ERROR_USAGE, "a filter must follow the -e that it is for");
	for (size_t i = list->newest; i < list->events.count; i++) {
		struct event *event = &list->events.items[i];

		if (event->attr.type != EVENT_TYPE_TRACEPOINT)
			return error_explain(
				error_new(ERROR_USAGE, "%s is not a tracepoint", event->name),
				"A filter is for all events of the -e before it.");
		event->filter = event->filter ? arena_format(&list->arena, "(%s) && (%s)",
							     event->filter, filter)
					      : arena_text(&list->arena, filter);
		TRY_ALLOC(event->filter);
	}
	return NULL;
}

/* Returns 0, or an errno value. */
static int try_sampling(const struct event_list *list, const struct event *event)
{
	struct event_attr attr = event->attr;

	attr.period = NS_PER_MS;
	attr.flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_GUEST;
	return system_try_event(list->system, attr, THIS_THREAD);
}

static bool means_no_counters(int code)
{
	return code == ENOENT || code == ENODEV || code == ENXIO;
}

struct error *events_replace_missing_cycles(struct event_list *list, bool *replaced)
{
	vec_for_each(event, &list->events) {
		if (event->attr.type != EVENT_TYPE_HARDWARE ||
		    event->attr.config != HARDWARE_CYCLES || event->pmu || event->terms.branches ||
		    !means_no_counters(try_sampling(list, event)))
			continue;
		/* Modifiers and terms stay, and so does a name of the user's own. */
		if (text_starts(event->name, "cycles") || text_starts(event->name, "cpu-cycles"))
			TRY_ALLOC(event->name = event->written = arena_format(
					  &list->arena, "cpu-clock%s",
					  strstr(event->name, "cycles") + strlen("cycles")));
		event->attr.type = EVENT_TYPE_SOFTWARE;
		event->attr.config = SOFTWARE_CPU_CLOCK;
		event->attr.flags &= ~ATTR_PRECISE_MASK;
		*replaced = true;
	}
	return NULL;
}

struct error *events_add_default(struct event_list *list, int *why_not)
{
	size_t first = list->events.count;

	TRY(events_parse(list, "cycles:P"));
	*why_not = try_sampling(list, &list->events.items[first]);
	/* Any other failure would stop the clock as well, and the real opening will explain it. */
	if (means_no_counters(*why_not) || *why_not == EOPNOTSUPP) {
		list->events.count = first;
		TRY(events_parse(list, "cpu-clock"));
	} else {
		*why_not = 0;
	}
	for (size_t i = first; i < list->events.count; i++)
		list->events.items[i].is_default = true;
	return NULL;
}

static const char *without_precision(struct arena *arena, const char *name)
{
	return arena_copy(arena, name, strlen(name) - strlen(text_ends(name, ":P") ? ":P" : "P"));
}

struct error *event_drop_precision(struct event_list *list, struct event *event)
{
	TRY_ALLOC(event->name = without_precision(&list->arena, event->name));
	TRY_ALLOC(event->written = without_precision(&list->arena, event->written));
	event->modifiers &= ~(unsigned)MODIFIER_MOST_PRECISE;
	event->attr.flags &= ~ATTR_PRECISE_MASK;
	return NULL;
}

static const char *with_user_modifier(struct arena *arena, const char *name)
{
	const char *last = name + strlen(name);

	while (last > name && last[-1] != ':' && last[-1] != '/')
		last--;

	bool has_modifiers = last > name && (!*last || modifiers_are_valid(last));
	return arena_format(arena, has_modifiers ? "%su" : "%s:u", name);
}

struct error *event_keep_to_user(struct event_list *list, struct event *event)
{
	const char *name = with_user_modifier(&list->arena, event->name);
	const char *written = with_user_modifier(&list->arena, event->written);

	TRY_ALLOC(name && written);
	event->name = name;
	event->written = written;
	event->attr.flags |= ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
	return NULL;
}
