#include "count/inventory.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/text.h"
#include "count/metrics.h"
#include "explain/trial.h"

#define KIND(kind) (1U << (kind))

static const struct {
	const char *word, *synonym;
	unsigned kinds;
} kind_words[] = {
	{ "hw", "hardware", KIND(CATALOG_HARDWARE) },
	{ "sw", "software", KIND(CATALOG_SOFTWARE) | KIND(CATALOG_TOOL) },
	{ "cache", "hwcache", KIND(CATALOG_CACHE) },
	{ "pmu", "pmu", KIND(CATALOG_PMU) | KIND(CATALOG_VENDOR) },
	{ "vendor", "pfm", KIND(CATALOG_VENDOR) },
	{ "tracepoint", "tracepoint", KIND(CATALOG_TRACEPOINT) },
	{ "metric", "metrics", KIND(ITEM_METRIC) },
	{ "metricgroup", "metricgroups", KIND(ITEM_METRIC) },
};

struct inventory_search {
	struct event_list *list;
	const struct inventory_query *query;
	struct inventory *inventory;
	unsigned whole_kinds; /* those wanted without a pattern */
	bool has_patterns;
};

static unsigned kinds_named(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(kind_words); i++)
		if (text_equal(kind_words[i].word, word) || text_equal(kind_words[i].synonym, word))
			return kind_words[i].kinds;
	return 0;
}

/* A word without wildcards may stand anywhere in the name. */
static bool name_matches(const char *name, const char *word)
{
	if (!name)
		return false;
	return strpbrk(word, "*?[") ? fnmatch(word, name, FNM_CASEFOLD) == 0
				    : strcasestr(name, word) != NULL;
}

static bool is_of_pmu(const struct catalog_entry *entry, const char *word)
{
	return entry->pmu && (text_equal(entry->pmu, word) ||
			      pmu_matches(&(struct pmu){ .name = word }, entry->pmu) ||
			      pmu_matches(&(struct pmu){ .name = entry->pmu }, word));
}

static bool is_wanted(const struct inventory_search *search, unsigned kind,
		      const struct catalog_entry *entry)
{
	if (search->query->pmu && !is_of_pmu(entry, search->query->pmu))
		return false;
	if (search->whole_kinds & KIND(kind))
		return true;
	for (char **word = search->query->words; *word; word++)
		if (!kinds_named(*word) &&
		    (name_matches(entry->name, *word) || name_matches(entry->alias, *word) ||
		     is_of_pmu(entry, *word)))
			return true;
	return false;
}

static bool opens(struct event_list *list, const char *text)
{
	return is_duration(text) || trial_of(list, text, (struct trial){ 0 }, NULL);
}

static enum availability try_entry(struct event_list *list, const struct catalog_entry *entry)
{
	if (entry->kind == CATALOG_SOFTWARE || entry->kind == CATALOG_TOOL ||
	    entry->kind == CATALOG_TRACEPOINT)
		return NOT_TRIED;
	/* It cannot be tried before the user fills in its terms. */
	if (entry->encoding && strchr(entry->encoding, '?'))
		return NOT_TRIED;
	if (opens(list, entry->name))
		return OPENS;
	if (!strstr(entry->name, "/topdown-"))
		return DOES_NOT_OPEN;

	AUTO_FREE char *led = text_format("{%s/slots/,%s}", entry->pmu, entry->name);
	list->lacked_memory |= !led;
	return led && opens(list, led) ? OPENS : DOES_NOT_OPEN;
}

/* A tracepoint's encoding comes with the fields that a filter can use. */
static const char *encoding_of(struct event_list *list, const struct catalog_entry *entry)
{
	SCOPED(buffer) format = { 0 };
	SCOPED(buffer) text = { 0 };
	AUTO(error) *error = events_parse(list, entry->name);

	if (error || entry->kind == CATALOG_TOOL)
		return NULL;

	const struct event_attr *attr = &list->events.items[list->newest].attr;
	buffer_printf(&text, "type=%" PRIu32 ",config=0x%" PRIx64, attr->type, attr->config);
	if (attr->config1)
		buffer_printf(&text, ",config1=0x%" PRIx64, attr->config1);
	list->events.count = list->newest;

	int colon = (int)strcspn(entry->name, ":");
	if (entry->kind == CATALOG_TRACEPOINT)
		system_read(list->system, &format, "%s/events/%.*s/%s/format", list->tracefs.folder,
			    colon, entry->name, entry->name + colon + 1);
	for (const char *at = buffer_as_text(&format); (at = strstr(at, "\tfield:"));) {
		at += strlen("\tfield:");
		buffer_printf(&text, "; %.*s", (int)strcspn(at, ";\n"), at);
	}
	const char *encoding = arena_text(&list->arena, buffer_as_text(&text));
	list->lacked_memory |= !encoding || text.failed || format.failed;
	return encoding;
}

static MUST_USE struct error *add_events(struct inventory_search *search, enum catalog_kind kind)
{
	SCOPED(catalog) catalog = { 0 };

	TRY(catalog_add(&catalog, search->list, kind));
	vec_for_each(entry, &catalog.entries) {
		if (!is_wanted(search, kind, entry))
			continue;

		struct inventory_item item = { .kind = kind,
					       .entry = *entry,
					       .availability = try_entry(search->list, entry) };
		if (search->query->with_encodings && !entry->encoding)
			item.entry.encoding = encoding_of(search->list, entry);
		TRY_ALLOC(vec_push(&search->inventory->items, item));
	}
	return NULL;
}

static MUST_USE struct error *add_metrics(struct inventory_search *search)
{
	for (const struct metric_definition *each = builtin_metrics; each->name; each++) {
		struct inventory_item item = { .kind = ITEM_METRIC,
					       .availability = DOES_NOT_OPEN,
					       .entry = { .name = each->name,
							  .alias = each->alias,
							  .pmu = each->group,
							  .description = each->description,
							  .encoding = each->formula } };
		bool possible = metric_has_events(each, search->list, event_name_exists);

		/* Of those that share a name, the first that is possible is shown, or the last. */
		if (!possible && each[1].name && text_equal(each[1].name, each->name))
			continue;
		if (is_wanted(search, ITEM_METRIC, &item.entry)) {
			/* Events that need a leader cannot be tried alone. */
			if (possible &&
			    (each->leader || metric_has_events(each, search->list, opens)))
				item.availability = OPENS;
			TRY_ALLOC(vec_push(&search->inventory->items, item));
		}
		while (each[1].name && text_equal(each[1].name, each->name))
			each++;
	}
	return NULL;
}

static MUST_USE struct error *add_forms(struct inventory_search *search)
{
	static const struct catalog_entry forms[] = {
		{ .name = "rNNN", .description = "The processor's own event code, in hexadecimal" },
		{ .name = "PMU/TERM=VALUE,.../",
		  .description = "Any event of a PMU, by the terms in its format folder" },
		{ .name = "mem:ADDRESS[/LENGTH][:rwx]",
		  .description = "Accesses to an address, by a hardware breakpoint" },
	};

	for (size_t i = 0; i < COUNT_OF(forms); i++)
		TRY_ALLOC(
			vec_push(&search->inventory->items,
				 (struct inventory_item){ .kind = ITEM_FORM, .entry = forms[i] }));
	return NULL;
}

struct error *inventory_take(struct event_list *list, const struct inventory_query *query,
			     struct inventory *out, struct notes *notes)
{
	struct inventory_search search = { .list = list,
					   .query = query,
					   .inventory = out,
					   .whole_kinds = query->words[0] ? 0 : ~0U };

	for (char **word = query->words; *word; word++) {
		search.whole_kinds |= kinds_named(*word);
		search.has_patterns |= !kinds_named(*word);
	}
	for (enum catalog_kind kind = 0; kind < CATALOG_KINDS; kind++) {
		if (!search.has_patterns && !(search.whole_kinds & KIND(kind)))
			continue;

		AUTO(error) *error = add_events(&search, kind);
		if (error && (kind != CATALOG_TRACEPOINT || search.whole_kinds == KIND(kind)))
			return TAKE(error);
		if (error)
			notes_add(notes, "%s", error->text);
	}
	TRY(add_metrics(&search));
	TRY_ALLOC(!list->lacked_memory);
	return query->words[0] || query->pmu ? NULL : add_forms(&search);
}
