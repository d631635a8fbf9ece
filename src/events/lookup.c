#include "events/lookup.h"

#include <errno.h>

#include "base/linkage.h"
#include "base/text.h"
#include "events/breakpoint.h"
#include "events/catalog.h"
#include "events/generic.h"
#include "events/modifiers.h"
#include "events/nearest.h"
#include "events/terms.h"
#include "events/tracepoints.h"
#include "events/vendor.h"

/* Each try_ function appends events if the name is of its kind, and else does nothing. */
struct lookup {
	struct event_list *list;
	const char *text;
	const struct event_phrase *phrase;
	const char *name; /* the head, without `modifiers` */
	struct event_token modifiers;
	size_t first; /* the first event that is this phrase's */
};

static bool found(const struct lookup *lookup)
{
	return lookup->list->events.count > lookup->first;
}

/* Takes what follows `colon`, which is in the head or NULL, for modifiers. */
static MUST_USE struct error *split_head(struct lookup *lookup, const char *colon)
{
	const struct event_token *head = &lookup->phrase->head;
	size_t length = colon ? (size_t)(colon - head->text) : strlen(head->text);

	lookup->name = arena_copy(&lookup->list->arena, head->text, length);
	TRY_ALLOC(lookup->name);
	lookup->modifiers = (struct event_token){ colon ? colon + 1 : NULL, head->at + length + 1 };
	return NULL;
}

static struct event blank_event(const struct lookup *lookup, const struct pmu *pmu)
{
	struct event event = {
		.written = lookup->phrase->whole.text,
		.origin = lookup->list->origins,
		.scale = 1,
		.unit = "",
	};

	if (pmu) {
		event.attr.type = pmu->type;
		event.pmu = pmu->name;
		event.hybrid = pmu->core && lookup->list->pmus->cores > 1;
		event.cpu_wide = pmu->cpu_wide;
		if (pmu->cpus.numbers.count && (event.hybrid || !pmu->core))
			event.cpus = &pmu->cpus;
	}
	return event;
}

static void complete_attr(struct event *event)
{
	event->attr.size = attr_least_size(&event->attr);
	if (attr_is_clock(&event->attr)) {
		event->scale = 1e-6;
		event->unit = "msec";
	}
}

static MUST_USE struct error *append(struct lookup *lookup, struct event event,
				     struct term_list terms, struct pmu *pmu)
{
	struct event_list *list = lookup->list;

	TRY(terms_apply(list, lookup->text, terms, pmu, &event));
	TRY(modifiers_apply(lookup->text, lookup->modifiers, &event));
	TRY(modifiers_apply(lookup->text, lookup->phrase->modifiers, &event));
	complete_attr(&event);
	if (list->events.count == MAX_LISTED_EVENTS)
		return error_new(ERROR_LIMIT, "there may be at most %d events", MAX_LISTED_EVENTS);
	TRY_ALLOC(vec_push(&list->events, event));
	return NULL;
}

static MUST_USE struct error *append_plain(struct lookup *lookup, struct event event)
{
	return append(lookup, event, lookup->phrase->terms, NULL);
}

/* A hardware event is one event for each kind of core. */
static MUST_USE struct error *append_on_cores(struct lookup *lookup, const struct event_attr *attr)
{
	struct event event = blank_event(lookup, NULL);
	struct pmus *pmus;

	TRY(events_pmus(lookup->list, &pmus));
	event.attr = *attr;
	if (pmus->cores < 2)
		return append_plain(lookup, event);
	vec_for_each(pmu, &pmus->all) {
		if (!pmu->core)
			continue;
		event = blank_event(lookup, pmu);
		event.attr = *attr;
		if (attr->type == EVENT_TYPE_RAW)
			event.attr.type = pmu->type;
		else
			TRY(terms_aim_at_core(lookup->list, pmu, &event));
		TRY(append_plain(lookup, event));
	}
	return NULL;
}

static MUST_USE struct error *try_generic(struct lookup *lookup)
{
	struct event event = blank_event(lookup, NULL);

	if (raw_config(lookup->name, &event.attr.config))
		event.attr.type = EVENT_TYPE_RAW;
	else if (!generic_find(lookup->name, &event))
		return NULL;
	if (event.attr.type == EVENT_TYPE_SOFTWARE)
		return append_plain(lookup, event);
	return append_on_cores(lookup, &event.attr);
}

/* "mem-loads/ldlat=30/" is "cpu/mem-loads,ldlat=30/", on every PMU that has the alias. */
static MUST_USE struct error *try_alias(struct lookup *lookup)
{
	const struct term_list *given = &lookup->phrase->terms;
	AUTO_FREE struct event_term *terms = calloc(given->count + 1, sizeof(*terms));
	struct pmus *pmus;
	const char *alias;

	TRY_ALLOC(terms);
	terms[0].name = (struct event_token){ lookup->name, lookup->phrase->head.at };
	for (size_t i = 0; i < given->count; i++)
		terms[i + 1] = given->items[i];
	TRY(events_pmus(lookup->list, &pmus));
	vec_for_each(pmu, &pmus->all) {
		TRY(pmu_find_alias(lookup->list->system, pmu, lookup->name, &alias));
		if (alias)
			TRY(append(lookup, blank_event(lookup, pmu),
				   (struct term_list){ terms, given->count + 1 }, pmu));
	}
	return NULL;
}

static MUST_USE struct error *try_simple_name(struct lookup *lookup)
{
	TRY(split_head(lookup, strchr(lookup->phrase->head.text, ':')));
	TRY(try_generic(lookup));
	return found(lookup) ? NULL : try_alias(lookup);
}

/* Among several matching PMUs, those that lack the event or a term are passed over. */
static MUST_USE struct error *try_pmu(struct lookup *lookup)
{
	const char *typed = lookup->phrase->head.text;
	AUTO(error) *lacking = NULL;
	struct pmus *pmus;

	TRY(events_pmus(lookup->list, &pmus));

	const struct pmu *exact = pmus_find(pmus, typed);
	vec_for_each(pmu, &pmus->all) {
		if (exact ? pmu != exact : !pmu_matches(pmu, typed))
			continue;

		struct error *error =
			append(lookup, blank_event(lookup, pmu), lookup->phrase->terms, pmu);
		if (error && error->system_code != ENOENT)
			return error;
		if (lacking)
			error_free(error);
		else
			lacking = error;
	}
	return found(lookup) ? NULL : TAKE(lacking);
}

static MUST_USE struct error *try_tracepoints(struct lookup *lookup)
{
	SCOPED(listing) matches = { 0 };
	const char *head = lookup->phrase->head.text, *colon = strchr(head, ':');
	AUTO_FREE char *system = strndup(head, (size_t)(colon - head));
	int64_t id;

	TRY_ALLOC(system);
	TRY(split_head(lookup, strchr(colon + 1, ':')));
	TRY(tracepoints_match(lookup->list, system, lookup->name + strlen(system) + 1, &matches));
	vec_for_each(name, &matches.names) {
		TRY(tracepoint_id(lookup->list, *name, &id));
		if (id < 0)
			continue;
		lookup->list->origins++;

		struct event event = blank_event(lookup, NULL);
		event.attr = (struct event_attr){ .type = EVENT_TYPE_TRACEPOINT,
						  .config = (uint64_t)id };
		event.written = *name;
		TRY(append_plain(lookup, event));
	}
	return NULL;
}

static MUST_USE struct error *try_vendor(struct lookup *lookup)
{
	const char *colon = strrchr(lookup->phrase->head.text, ':');
	struct event_attr attr;
	struct pmus *pmus;

	TRY(split_head(lookup, colon && modifiers_are_valid(colon + 1) ? colon : NULL));
	if (!vendor_encode(lookup->list, lookup->name, &attr))
		return NULL;
	TRY(events_pmus(lookup->list, &pmus));

	struct pmu *pmu = pmus_find_type(pmus, attr.type);
	struct event event = blank_event(lookup, pmu);
	event.attr = attr;
	event.modifiers = modifiers_of(&attr);
	return append(lookup, event, lookup->phrase->terms, pmu);
}

static MUST_USE struct error *add_breakpoint(struct lookup *lookup)
{
	struct event event = blank_event(lookup, NULL);

	TRY(breakpoint_parse(lookup->text, lookup->phrase->head, &event.attr, &lookup->modifiers));
	return append_plain(lookup, event);
}

static MUST_USE struct error *unknown_name(struct lookup *lookup)
{
	SCOPED(catalog) catalog = { 0 };
	struct event_list *list = lookup->list;
	struct nearest near = { .typed = lookup->name };
	bool slashed = lookup->phrase->inside.text && !strchr(lookup->name, ':');
	struct pmus *pmus;

	TRY(events_pmus(list, &pmus));
	for (enum catalog_kind kind = 0; kind < CATALOG_KINDS; kind++)
		error_free(catalog_add(&catalog, list, kind));
	vec_for_each(entry, &catalog.entries) {
		if (entry->kind != CATALOG_PMU)
			nearest_offer(&near, entry->name);
		if (entry->alias)
			nearest_offer(&near, entry->alias);
	}
	vec_for_each(pmu, &pmus->all)
		if (slashed)
			nearest_offer(&near, pmu->name);

	struct error *error =
		nearest_explain(&near, syntax_error(lookup->text, lookup->phrase->head.at,
						    "this machine has no event%s '%s'",
						    slashed ? " or PMU" : "", lookup->name));
	if (!strchr(lookup->name, ':') && !pmus->cores && (slashed || !near.best[0].name))
		error = error_explain(error,
				      "It has no hardware counters: 'tacho doctor' says why.");
	else if (!near.best[0].name && !vendor_available(list))
		error = error_explain(error,
				      "The processor maker's own names need libpfm4, "
				      "which could not be loaded.\n%s",
				      optional_library_cure("libpfm4"));
	return error_explain(error, "'tacho list' shows the events.");
}

static MUST_USE struct error *find_events(struct lookup *lookup)
{
	const char *head = lookup->phrase->head.text, *colon = strchr(head, ':');
	bool simple = !colon || modifiers_are_valid(colon + 1);
	AUTO(error) *tracing = NULL;

	if (text_starts(head, "mem:"))
		return add_breakpoint(lookup);
	if (lookup->phrase->inside.text && !colon)
		TRY(try_pmu(lookup));
	if (!found(lookup) && simple)
		TRY(try_simple_name(lookup));
	if (!found(lookup) && colon) {
		tracing = try_tracepoints(lookup);
		if (found(lookup) || (tracing && tracing->kind == ERROR_USAGE))
			return TAKE(tracing);
	}
	/* If it is a known name after all, this finds the fault in its modifiers. */
	if (!found(lookup) && !simple)
		TRY(try_simple_name(lookup));
	if (!found(lookup))
		TRY(try_vendor(lookup));
	if (found(lookup))
		return NULL;
	return tracing && !simple ? error_context(TAKE(tracing), "%s", head) : unknown_name(lookup);
}

/* The event's name with its PMU spelled out, as in "cpu_atom/cycles/u". */
static const char *name_on_pmu(const struct lookup *lookup, const struct event *event)
{
	const struct event_phrase *phrase = lookup->phrase;
	const char *name = lookup->name ? lookup->name : "";
	const char *inside = phrase->inside.text ? phrase->inside.text : "";

	return arena_format(&lookup->list->arena, "%s/%s%s%s/%s%s", event->pmu, name,
			    *name && *inside ? "," : "", inside,
			    lookup->modifiers.text ? lookup->modifiers.text : "",
			    phrase->modifiers.text ? phrase->modifiers.text : "");
}

struct error *lookup_phrase(struct event_list *list, const char *text,
			    const struct event_phrase *phrase)
{
	struct lookup lookup = {
		.list = list, .text = text, .phrase = phrase, .first = list->events.count
	};

	list->origins++;
	TRY(find_events(&lookup));

	bool several = list->events.count > lookup.first + 1;
	for (size_t i = lookup.first; i < list->events.count; i++) {
		struct event *event = &list->events.items[i];

		event->has_siblings = event->pmu && several;
		if (event->name)
			event->written = event->name;
		else if (event->has_siblings || event->hybrid)
			event->name = name_on_pmu(&lookup, event);
		else
			event->name = event->written;
		TRY_ALLOC(event->name);
	}
	return NULL;
}
