#include "events/catalog.h"

#include <ctype.h>

#include "base/textset.h"
#include "events/generic.h"
#include "events/tables.h"
#include "events/tracepoints.h"
#include "events/vendor.h"

struct catalog_builder {
	struct catalog *catalog;
	struct event_list *list;
	enum catalog_kind kind;
	struct textset *seen;
};

/* A name that is already there is left out, unless the tables give it to another PMU. */
static MUST_USE struct error *add(struct catalog_builder *builder, struct catalog_entry entry)
{
	size_t known = builder->seen->texts.count;
	const char *key = entry.on_one_pmu ?: entry.name;

	TRY_ALLOC(entry.name && textset_add(builder->seen, key, strlen(key)) != KEY_NONE);
	entry.kind = builder->kind;
	TRY_ALLOC(builder->seen->texts.count == known ||
		  vec_push(&builder->catalog->entries, entry));
	return NULL;
}

static MUST_USE struct error *add_table(struct catalog_builder *builder,
					const struct generic_event *table, const char *pmu)
{
	for (; table->name; table++)
		TRY(add(builder, (struct catalog_entry){ .name = table->name,
							 .alias = table->alias,
							 .pmu = pmu,
							 .description = table->description }));
	return NULL;
}

static MUST_USE struct error *add_cache(struct catalog_builder *builder, uint64_t config)
{
	SCOPED(buffer) name = { 0 };
	SCOPED(buffer) meaning = { 0 };
	struct arena *arena = &builder->list->arena;

	if (!cache_name(config, &name) || !cache_description(config, &meaning))
		return NULL;
	TRY_ALLOC(!name.failed && !meaning.failed);
	return add(builder, (struct catalog_entry){
				    .name = arena_text(arena, buffer_as_text(&name)),
				    .pmu = "cpu",
				    .description = arena_text(arena, buffer_as_text(&meaning)) });
}

static MUST_USE struct error *add_caches(struct catalog_builder *builder)
{
	for (unsigned cache = 0; cache < CACHES; cache++)
		for (unsigned operation = 0; operation < CACHE_OPERATIONS; operation++)
			for (unsigned result = 0; result < CACHE_RESULTS; result++)
				TRY(add_cache(builder, cache_config(cache, operation, result)));
	return NULL;
}

static MUST_USE struct error *add_aliases(struct catalog_builder *builder, struct pmu *pmu)
{
	const struct system *system = builder->list->system;
	struct arena *arena = &builder->list->arena;
	const char *stem = arena_copy(arena, pmu->name, pmu_stem_length(pmu));
	char terms[1024];

	TRY_ALLOC(stem);
	TRY(pmu_read_aliases(system, pmu));
	vec_for_each(alias, &pmu->aliases.names) {
		system_line(system, terms, sizeof(terms), PMU_FOLDER "/%s/events/%s", pmu->name,
			    *alias);

		const char *encoding = arena_format(arena, "%s/%s/", stem, terms);
		TRY_ALLOC(encoding);
		TRY(add(builder,
			(struct catalog_entry){ .name = arena_format(arena, "%s/%s/", stem, *alias),
						.alias = *alias,
						.pmu = stem,
						.encoding = encoding }));
	}
	return NULL;
}

static MUST_USE struct error *add_pmus(struct catalog_builder *builder)
{
	struct pmus *pmus;

	TRY(events_pmus(builder->list, &pmus));
	vec_for_each(pmu, &pmus->all)
		TRY(add_aliases(builder, pmu));
	return NULL;
}

static MUST_USE struct error *add_vendor_event(void *context, const struct vendor_event *event)
{
	struct catalog_builder *builder = context;
	char *name = arena_format(&builder->list->arena, "%s%s%s", event->name,
				  event->variant ? "." : "", event->variant ? event->variant : "");

	for (char *at = name; at && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return add(builder, (struct catalog_entry){ .name = name,
						    .pmu = event->pmu,
						    .description = event->description });
}

static MUST_USE struct error *add_table_event(struct catalog_builder *builder,
					      const struct tables_entry *event,
					      const struct pmu *pmu)
{
	struct arena *arena = &builder->list->arena;
	struct catalog_entry entry = { .name = event->name,
				       .pmu = *event->pmu ? event->pmu : pmu->name,
				       .description = event->brief,
				       .topic = event->topics,
				       .scale = *event->scale ? event->scale : NULL,
				       .core = pmu->core && builder->list->pmus->cores > 1
						       ? pmu->name
						       : NULL,
				       .details = *event->description ? event->description : NULL,
				       .deprecated = event->flags & ENTRY_DEPRECATED };

	TRY_ALLOC(entry.encoding = arena_format(arena, "%s/%s/", entry.pmu, event->definition));
	TRY_ALLOC(entry.on_one_pmu = arena_format(arena, "%s/%s/", pmu->name, event->name));
	return add(builder, entry);
}

/* libpfm4's names are listed only for a processor that the tables lack. */
static MUST_USE struct error *add_vendor_events(struct catalog_builder *builder)
{
	const struct machine_tables *tables;

	TRY(events_tables(builder->list, &tables));
	vec_for_each(part, &tables->parts) {
		for (size_t i = 0; i < tables_count(&part->model, TABLES_EVENTS); i++) {
			struct tables_entry event = tables_entry_at(&part->model, TABLES_EVENTS, i);
			const struct pmu *pmu = tables_entry_pmu(builder->list, part, &event);

			if (pmu)
				TRY(add_table_event(builder, &event, pmu));
		}
	}
	return tables->knows_processor ? NULL
				       : vendor_for_each(builder->list, add_vendor_event, builder);
}

static MUST_USE struct error *add_tracepoints(struct catalog_builder *builder)
{
	SCOPED(listing) all = { 0 };
	int64_t id = 0;

	TRY(tracepoints_match(builder->list, "*", "*", &all));
	vec_for_each(name, &all.names) {
		/* Only ftrace's own events can lack an id, so the others' need not be read. */
		bool doubtful = strncmp(*name, "ftrace:", strlen("ftrace:")) == 0;

		if (doubtful)
			TRY(tracepoint_id(builder->list, *name, &id));
		if (!doubtful || id >= 0)
			TRY(add(builder,
				(struct catalog_entry){ .name = *name, .pmu = "tracepoint" }));
	}
	return NULL;
}

struct error *catalog_add(struct catalog *catalog, struct event_list *list, enum catalog_kind kind)
{
	SCOPED(textset) seen = { 0 };
	struct catalog_builder builder = {
		.catalog = catalog, .list = list, .kind = kind, .seen = &seen
	};

	switch (kind) {
	case CATALOG_HARDWARE:
		return add_table(&builder, hardware_events, "cpu");
	case CATALOG_SOFTWARE:
		return add_table(&builder, software_events, "software");
	case CATALOG_TOOL:
		return add_table(&builder, tool_events, "tool");
	case CATALOG_CACHE:
		return add_caches(&builder);
	case CATALOG_PMU:
		return add_pmus(&builder);
	case CATALOG_VENDOR:
		return add_vendor_events(&builder);
	default:
		return add_tracepoints(&builder);
	}
}
