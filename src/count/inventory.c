#include "count/inventory.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/text.h"
#include "count/metrics.h"
#include "count/vendor_metrics.h"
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
	{ "metricgroup", "metricgroups", KIND(ITEM_METRIC) | KIND(ITEM_METRIC_GROUP) },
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

bool name_matches_word(const char *name, const char *word)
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

static bool is_of_other_core(const struct inventory_search *search,
			     const struct catalog_entry *entry)
{
	const struct event_list *list = search->list;
	const struct pmu *pmu =
		list->only_pmu && entry->pmu ? pmus_find(list->pmus, entry->pmu) : NULL;

	return pmu && events_leave_out_core(list, pmu);
}

static bool is_in_topic(const struct catalog_entry *entry, const char *word)
{
	return entry->topic &&
	       tables_entry_has_topic(&(struct tables_entry){ .topics = entry->topic }, word);
}

static bool is_wanted(const struct inventory_search *search, unsigned kind,
		      const struct catalog_entry *entry)
{
	if (search->query->pmu && !is_of_pmu(entry, search->query->pmu))
		return false;
	if ((entry->deprecated && !search->query->with_deprecated) ||
	    is_of_other_core(search, entry))
		return false;
	if (search->whole_kinds & KIND(kind))
		return true;
	for (char **word = search->query->words; *word; word++)
		if (!kinds_named(*word) && (name_matches_word(entry->name, *word) ||
					    name_matches_word(entry->alias, *word) ||
					    is_of_pmu(entry, *word) || is_in_topic(entry, *word)))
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
	if (opens(list, entry->on_one_pmu ?: entry->name))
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

static bool is_replaced(const struct metric_definitions *vendors,
			const struct metric_definition *own)
{
	vec_for_each(each, &vendors->all)
		if (!strcasecmp(each->name, own->name))
			return true;
	return false;
}

static MUST_USE struct error *add_builtin_metrics(struct inventory_search *search,
						  const struct metric_definitions *vendors)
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
		if (is_wanted(search, ITEM_METRIC, &item.entry) && !is_replaced(vendors, each)) {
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

/* Its events are not tried: there are thousands. Those of a PMU that exists mostly open. */
static MUST_USE struct error *add_vendor_metric(struct inventory_search *search,
						struct metrics *scratch,
						const struct metric_definition *metric)
{
	const struct tables_entry *entry = &metric->vendor->entry;
	struct inventory_item item = {
		.kind = ITEM_METRIC,
		.entry = { .name = metric->name,
			   .pmu = *metric->group ? metric->group : NULL,
			   .description = metric->description,
			   .encoding = metric->formula,
			   .topic = metric->group,
			   .details = *entry->description ? entry->description : NULL,
			   .core = metric->core ? metric->core->name : NULL,
			   .threshold = *entry->threshold ? entry->threshold : NULL,
			   .scale = *entry->scale ? entry->scale : NULL,
			   .deprecated = entry->flags & ENTRY_DEPRECATED },
	};

	if (!is_wanted(search, ITEM_METRIC, &item.entry))
		return NULL;

	AUTO(error) *error = metric_compile(scratch, search->list, metric, &(struct metric){ 0 });
	TRY_ALLOC(!error || error->kind != ERROR_NO_MEMORY);
	item.availability = error ? DOES_NOT_OPEN : NOT_TRIED;
	TRY_ALLOC(vec_push(&search->inventory->items, item));
	return NULL;
}

static const char *describe_group(const struct tables_model *model, const char *name)
{
	struct tables_range named = tables_named(model, TABLES_GROUPS, name);

	return named.first < named.end ? tables_entry_at(model, TABLES_GROUPS, named.first).brief
				       : NULL;
}

static int compare_items(const void *left, const void *right)
{
	const struct inventory_item *a = left, *b = right;

	return strcmp(a->entry.name, b->entry.name);
}

static MUST_USE struct error *add_metric_groups(struct inventory_search *search,
						const struct metric_definitions *vendors)
{
	SCOPED(textset) groups = { 0 };
	struct inventory *inventory = search->inventory;
	size_t first = inventory->items.count, known = 0;

	vec_for_each(metric, &vendors->all) {
		TRY(vendor_metric_groups(metric->vendor, &groups));
		for (; known < groups.texts.count; known++) {
			struct inventory_item item = { .kind = ITEM_METRIC_GROUP };

			TRY_ALLOC(item.entry.name = arena_text(&search->list->arena,
							       groups.texts.items[known].text));
			item.entry.description =
				describe_group(&metric->vendor->part->model, item.entry.name);
			TRY_ALLOC(!is_wanted(search, item.kind, &item.entry) ||
				  vec_push(&inventory->items, item));
		}
	}
	if (inventory->items.count > first)
		qsort(inventory->items.items + first, inventory->items.count - first,
		      sizeof(struct inventory_item), compare_items);
	return NULL;
}

/* Without a core's PMU, hundreds of the vendor's would only be shown as not available. */
static MUST_USE struct error *add_metrics(struct inventory_search *search)
{
	SCOPED(metric_definitions) vendors = { 0 };
	SCOPED(metrics) scratch = { .setup.no_threshold = true };
	struct pmus *pmus;

	if (!search->has_patterns && !(search->whole_kinds & KIND(ITEM_METRIC)))
		return NULL;
	TRY(events_pmus(search->list, &pmus));
	if (pmus->cores)
		TRY(vendor_metrics_find(search->list, NULL, &vendors));
	TRY(add_builtin_metrics(search, &vendors));
	vec_for_each(metric, &vendors.all)
		TRY(add_vendor_metric(search, &scratch, metric));
	return add_metric_groups(search, &vendors);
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
