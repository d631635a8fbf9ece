#include "events/lookup.h"

#include <errno.h>

#include "base/text.h"
#include "events/breakpoint.h"
#include "events/catalog.h"
#include "events/generic.h"
#include "events/modifiers.h"
#include "events/nearest.h"
#include "events/probes.h"
#include "events/tables.h"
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
		event.beside_cores = !pmu->core;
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

enum name_source { CORE_ALIASES, OTHER_ALIASES, VENDOR_TABLES };

static MUST_USE struct error *pmu_has_name(const struct lookup *lookup, struct pmu *pmu,
					   enum name_source source, bool *out)
{
	struct tables_entry entry = { 0 };

	if (source == VENDOR_TABLES)
		TRY(tables_find_event(lookup->list, pmu, lookup->name, &entry));
	else if (pmu->core == (source == CORE_ALIASES))
		TRY(pmu_find_alias(lookup->list->system, pmu, lookup->name, &entry.name));
	*out = entry.name;
	return NULL;
}

/* "mem-loads/ldlat=30/" is "cpu/mem-loads,ldlat=30/", on each PMU that has the name. */
static MUST_USE struct error *try_alias(struct lookup *lookup, enum name_source source)
{
	const struct term_list *given = &lookup->phrase->terms;
	AUTO_FREE struct event_term *terms = calloc(given->count + 1, sizeof(*terms));
	struct pmus *pmus;
	bool has_name;

	TRY_ALLOC(terms);
	terms[0].name = (struct event_token){ lookup->name, lookup->phrase->head.at };
	for (size_t i = 0; i < given->count; i++)
		terms[i + 1] = given->items[i];
	TRY(events_pmus(lookup->list, &pmus));
	vec_for_each(pmu, &pmus->all) {
		TRY(pmu_has_name(lookup, pmu, source, &has_name));
		if (has_name)
			TRY(append(lookup, blank_event(lookup, pmu),
				   (struct term_list){ terms, given->count + 1 }, pmu));
	}
	return NULL;
}

static MUST_USE struct error *try_simple_name(struct lookup *lookup)
{
	TRY(split_head(lookup, strchr(lookup->phrase->head.text, ':')));
	TRY(try_generic(lookup));
	/* Arm's clusters share names with its cores, but count for the whole machine. */
	if (!found(lookup))
		TRY(try_alias(lookup, CORE_ALIASES));
	return found(lookup) ? NULL : try_alias(lookup, OTHER_ALIASES);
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

static MUST_USE struct error *append_encoded(struct lookup *lookup, const struct event_attr *attr,
					     struct pmu *pmu)
{
	struct event event = blank_event(lookup, pmu);

	event.attr = *attr;
	event.modifiers = modifiers_of(attr);
	return append(lookup, event, lookup->phrase->terms, pmu);
}

static MUST_USE struct error *try_vendor(struct lookup *lookup)
{
	SCOPED(vendor_encodings) encodings = { 0 };
	const char *colon = strrchr(lookup->phrase->head.text, ':');
	struct pmus *pmus;

	TRY(split_head(lookup, colon && modifiers_are_valid(colon + 1) ? colon : NULL));
	TRY(try_alias(lookup, VENDOR_TABLES));
	if (found(lookup))
		return NULL;
	TRY(vendor_encode(lookup->list, lookup->name, &encodings));
	TRY(events_pmus(lookup->list, &pmus));
	vec_for_each(pmu, &pmus->all) {
		const struct event_attr *attr = vendor_encoding_for(&encodings, pmu->type);

		if (attr)
			TRY(append_encoded(lookup, attr, pmu));
	}
	/* A raw event needs no PMU of its type. */
	if (!found(lookup) && encodings.attrs.count)
		return append_encoded(lookup, &encodings.attrs.items[0], NULL);
	return NULL;
}

static MUST_USE struct error *add_breakpoint(struct lookup *lookup)
{
	struct event event = blank_event(lookup, NULL);

	TRY(breakpoint_parse(lookup->text, lookup->phrase->head, &event.attr, &lookup->modifiers));
	return append_plain(lookup, event);
}

static MUST_USE struct error *add_probe(struct lookup *lookup)
{
	struct event event = blank_event(lookup, NULL);

	lookup->modifiers = (struct event_token){ 0 };
	TRY(probe_parse(lookup->list, lookup->text, lookup->phrase->head, &event));
	return append_plain(lookup, event);
}

static MUST_USE struct error *unknown_name(struct lookup *lookup)
{
	SCOPED(catalog) catalog = { 0 };
	struct event_list *list = lookup->list;
	struct nearest near = { .typed = lookup->name };
	bool slashed = lookup->phrase->inside.text && !strchr(lookup->name, ':');
	struct pmus *pmus;
	struct tables_entry elsewhere;

	if (list->only_asking)
		return error_new(ERROR_USAGE, "this machine has no event '%s'", lookup->name);
	TRY(events_pmus(list, &pmus));
	TRY(tables_find_event(list, NULL, lookup->name, &elsewhere));
	if (elsewhere.name && *elsewhere.pmu && pmus->cores)
		return error_explain(
			syntax_error(lookup->text, lookup->phrase->head.at,
				     "'%s' is an event of the PMU %s, which this machine lacks",
				     lookup->name, elsewhere.pmu),
			"A virtual machine has none, and the kernel may need its driver loaded.");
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
	else if ((!near.best[0].name || strchr(lookup->name, '.')) &&
		 (pmus->cores || !vendor_available(list)))
		error = vendor_explain_unknown(list, error);
	return error_explain(error, "'tacho list' shows the events.");
}

static MUST_USE struct error *find_events(struct lookup *lookup)
{
	const char *head = lookup->phrase->head.text, *colon = strchr(head, ':');
	bool simple = !colon || modifiers_are_valid(colon + 1);
	AUTO(error) *tracing = NULL;

	if (text_starts(head, "mem:"))
		return add_breakpoint(lookup);
	if (probe_starts(head))
		return add_probe(lookup);
	if (lookup->phrase->inside.text && !colon)
		TRY(try_pmu(lookup));
	if (!found(lookup) && simple)
		TRY(try_simple_name(lookup));
	if (!found(lookup) && colon && !(simple && lookup->list->only_asking)) {
		tracing = try_tracepoints(lookup);
		if (found(lookup) || (tracing && tracing->kind == ERROR_USAGE))
			return TAKE(tracing);
	}
	/* A marker that "probe" has defined is a tracepoint, and was found above. */
	if (!found(lookup) && colon && text_starts(head, "sdt_"))
		return add_probe(lookup);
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
static const char *name_on_pmu(const struct lookup *lookup, const char *pmu)
{
	const struct event_phrase *phrase = lookup->phrase;
	const char *name = lookup->name ? lookup->name : "";
	const char *inside = phrase->inside.text ? phrase->inside.text : "";

	return arena_format(&lookup->list->arena, "%s/%s%s%s/%s%s", pmu, name,
			    *name && *inside ? "," : "", inside,
			    lookup->modifiers.text ? lookup->modifiers.text : "",
			    phrase->modifiers.text ? phrase->modifiers.text : "");
}

static const struct pmu *pmu_of(const struct lookup *lookup, const struct event *event)
{
	return pmus_find(lookup->list->pmus, event->pmu);
}

/* The first of the phrase's events that is on the same kind of PMU; perhaps the event itself. */
static const struct event *first_of_kind(const struct lookup *lookup, const struct event *event)
{
	const struct event *first = &lookup->list->events.items[lookup->first];
	const struct pmu *own = pmu_of(lookup, event);

	while (!pmu_same_kind(pmu_of(lookup, first), own))
		first++;
	return first;
}

/* Puts its kind of PMU into what was written, as in "uncore_imc/clockticks/". */
static MUST_USE struct error *name_by_kind(const struct lookup *lookup, struct event *event)
{
	struct arena *arena = &lookup->list->arena;
	const struct pmu *pmu = pmu_of(lookup, event);
	const char *kind = pmu->core ? "cpu" : arena_copy(arena, pmu->name, pmu_stem_length(pmu));

	TRY_ALLOC(kind);
	if (event->written == event->name) { /* from name=TEXT */
		event->written = arena_format(arena, "%s [%s]", event->name, kind);
		event->name = arena_format(arena, "%s [%s]", event->name, pmu->name);
	} else {
		event->written = name_on_pmu(lookup, kind);
	}
	TRY_ALLOC(event->written && event->name);
	return NULL;
}

/* "clockticks" of the memory controller and of the cache are two counts, not parts of one. */
static MUST_USE struct error *separate_kinds(const struct lookup *lookup)
{
	struct event_list *list = lookup->list;
	struct event *first = &list->events.items[lookup->first];
	struct event *end = list->events.items + list->events.count;
	bool mixed = false;

	for (struct event *event = first; event < end; event++)
		mixed |= !pmu_same_kind(pmu_of(lookup, first), pmu_of(lookup, event));
	for (struct event *event = first; mixed && event < end; event++) {
		const struct event *model = first_of_kind(lookup, event);

		event->origin = model == event ? ++list->origins : model->origin;
		TRY(name_by_kind(lookup, event));
	}
	return NULL;
}

/* Of the phrase's events, those of the chosen PMU stay. One that names its own PMU stays too. */
static MUST_USE struct error *keep_chosen_pmu(const struct lookup *lookup)
{
	struct event_list *list = lookup->list;
	const struct event *first = &list->events.items[lookup->first];
	size_t kept = lookup->first;

	if (!list->only_pmu || !first->pmu || text_equal(first->pmu, lookup->phrase->head.text))
		return NULL;
	for (size_t i = lookup->first; i < list->events.count; i++)
		if (pmu_matches(pmu_of(lookup, &list->events.items[i]), list->only_pmu))
			list->events.items[kept++] = list->events.items[i];
	if (kept > lookup->first)
		list->events.count = kept;
	else if (events_leave_out_core(list, pmu_of(lookup, first)))
		return syntax_error(lookup->text, lookup->phrase->head.at, "%s has no event '%s'",
				    list->only_pmu, lookup->phrase->whole.text);
	return NULL;
}

struct error *lookup_phrase(struct event_list *list, const char *text,
			    const struct event_phrase *phrase)
{
	struct lookup lookup = {
		.list = list, .text = text, .phrase = phrase, .first = list->events.count
	};

	list->origins++;
	TRY(find_events(&lookup));
	TRY(keep_chosen_pmu(&lookup));

	bool several = list->events.count > lookup.first + 1;
	for (size_t i = lookup.first; i < list->events.count; i++) {
		struct event *event = &list->events.items[i];

		event->has_siblings = event->pmu && several;
		if (event->name)
			event->written = event->name;
		else if (event->has_siblings || event->hybrid)
			event->name = name_on_pmu(&lookup, event->pmu);
		else
			event->name = event->written;
		TRY_ALLOC(event->name);
	}
	return list->events.items[lookup.first].has_siblings ? separate_kinds(&lookup) : NULL;
}
