#include "perfdata/hybrid.h"

#include "base/text.h"
#include "base/textset.h"

/* Finding an event's PMU searches the header, so this bounds the work. */
enum { MOST_EVENTS_STUDIED = 4096 };

/* The header's list is missing from pipes, so the names that kernels give count as well. */
static bool is_core_pmu(const struct recording *recording, const char *name)
{
	static const char *const prefixes[] = { "cpu_", "armv7_", "armv8_", "armv9_", "apple_" };
	struct cursor in = recording_feature(recording, FEATURE_HYBRID_TOPOLOGY);

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts(name, prefixes[i]))
			return true;
	for (uint32_t left = cursor_u32(&in); left && !in.overrun; left--) {
		if (text_equal(feature_text(&in), name))
			return true;
		feature_text(&in);
	}
	return false;
}

/* From "cycles/P" comes "cycles:P", and from "mem-loads,ldlat=30/P" "mem-loads/ldlat=30/P". */
static const char *name_without_pmu(struct arena *arena, const char *terms)
{
	int length = (int)strcspn(terms, "/"), first = (int)strcspn(terms, ",=/");
	const char *modifiers = terms + length + !!terms[length];

	if (first == length)
		return arena_format(arena, "%.*s%s%s", length, terms,
				    *modifiers && !strchr(terms, ':') ? ":" : "", modifiers);
	if (terms[first] == ',')
		return arena_format(arena, "%.*s/%s", first, terms, terms + first + 1);
	return arena_format(arena, "cpu/%s", terms);
}

/* *out is what the event is called on any kind of core, without its modifiers. */
static MUST_USE struct error *find_kind(struct recording *recording, struct recorded_event *event,
					struct bytes *out)
{
	const char *slash = strchr(event->name, '/'), *pmu = NULL;

	if (slash)
		TRY_ALLOC(pmu = arena_copy(&recording->arena, event->name,
					   (size_t)(slash - event->name)));
	if (pmu && is_core_pmu(recording, pmu)) {
		event->hybrid.kind = pmu;
		TRY_ALLOC(event->hybrid.plain_name =
				  name_without_pmu(&recording->arena, slash + 1));
		*out = (struct bytes){ (const uint8_t *)slash + 1, strcspn(slash + 1, "/") };
		return NULL;
	}
	/* The term name= leaves only the attribute to tell. */
	pmu = recording_pmu_of(recording, &event->attr);
	if (pmu && is_core_pmu(recording, pmu)) {
		event->hybrid.kind = pmu;
		event->hybrid.plain_name = event->name;
		*out = (struct bytes){ (const uint8_t *)event->name, strlen(event->name) };
	}
	return NULL;
}

/* The set of `first` takes the event, unless it has one of that kind of core already. */
static bool join_set(struct recorded_event *first, struct recorded_event *event)
{
	struct recorded_event *last = first;

	while (last->hybrid.next && !text_equal(last->hybrid.kind, event->hybrid.kind))
		last = last->hybrid.next;
	if (text_equal(last->hybrid.kind, event->hybrid.kind) ||
	    last->hybrid.place + 1 == MAX_CORE_KINDS)
		return false;
	last->hybrid.next = event;
	event->hybrid.place = last->hybrid.place + 1;
	return true;
}

/* The kinds may differ in precision, but they must look at the same things. */
static bool sample_alike(const struct event_attr *a, const struct event_attr *b)
{
	const uint64_t scope = ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HOST;

	return a->sample_type == b->sample_type && !((a->flags ^ b->flags) & scope);
}

struct error *hybrid_find_sets(struct recording *recording)
{
	struct recorded_event *events = recording->events.items;
	size_t count = MIN(recording->events.count, MOST_EVENTS_STUDIED);
	AUTO_FREE uint32_t *name_of = calloc(count, sizeof(*name_of));
	SCOPED(textset) names = { 0 };

	TRY_ALLOC(name_of);
	for (size_t i = 0; i < count; i++) {
		struct bytes name = { 0 };

		TRY(find_kind(recording, &events[i], &name));
		if (!name.data)
			continue;
		name_of[i] = 1 + textset_add(&names, (const char *)name.data, name.size);
		TRY_ALLOC(name_of[i]);
		for (size_t first = 0; first < i; first++)
			if (name_of[first] == name_of[i] && !events[first].hybrid.place &&
			    sample_alike(&events[first].attr, &events[i].attr) &&
			    join_set(&events[first], &events[i]))
				break;
	}
	return NULL;
}

void hybrid_merge_sets(struct recording *recording)
{
	vec_for_each(first, &recording->events) {
		if (first->hybrid.place || !first->hybrid.next || hybrid_is_merged(first))
			continue;
		first->hybrid.stored_name = first->name;
		first->name = first->hybrid.plain_name;
		for (struct recorded_event *other = first->hybrid.next; other;
		     other = other->hybrid.next)
			other->shown_as = first->shown_as;
	}
}
