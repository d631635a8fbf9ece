#include "count/vendor_metrics.h"

#include <strings.h>

#include "base/text.h"

static MUST_USE struct error *add_definition(struct event_list *list, struct vendor_metric metric,
					     struct metric_definitions *out)
{
	const struct tables_entry *entry = &metric.entry;
	const struct pmu *pmu =
		*entry->pmu ? tables_entry_pmu(list, metric.part, entry) : metric.part->core;
	struct metric_definition definition = { .name = entry->name,
						.group = entry->topics,
						.formula = entry->definition,
						.description = entry->brief,
						.core = pmu && pmu->core ? pmu : NULL };

	if ((*entry->pmu && !pmu) || (definition.core && events_leave_out_core(list, pmu)))
		return NULL;
	TRY(tables_entry_scale(entry, &metric.scale, &definition.unit));
	definition.decimals =
		*definition.unit == '%' || text_starts(definition.unit, "percent") ? 1 : 2;
	TRY_ALLOC(definition.vendor = arena_copy(&list->arena, &metric, sizeof(metric)));
	TRY_ALLOC(vec_push(&out->all, definition));
	return NULL;
}

struct error *vendor_metrics_find(struct event_list *list, const char *name,
				  struct metric_definitions *out)
{
	const struct machine_tables *tables;

	TRY(events_tables(list, &tables));
	vec_for_each(part, &tables->parts) {
		for (size_t i = 0; i < tables_count(&part->model, TABLES_METRICS); i++) {
			struct tables_entry entry =
				tables_entry_at(&part->model, TABLES_METRICS, i);

			if (!name || !strcasecmp(entry.name, name) ||
			    tables_entry_has_topic(&entry, name))
				TRY(add_definition(
					list,
					(struct vendor_metric){ .entry = entry, .part = part },
					out));
		}
	}
	return NULL;
}

struct error *vendor_metrics_of_level(struct event_list *list, unsigned level,
				      struct metric_definitions *out)
{
	static const char *const stems[] = { "TopdownL", "Topdown_L", "PipelineL" };
	size_t before = out->all.count;
	char group[32];

	for (size_t i = 0; i < COUNT_OF(stems) && out->all.count == before; i++) {
		(void)snprintf(group, sizeof(group), "%s%u", stems[i], level);
		TRY(vendor_metrics_find(list, group, out));
	}
	return NULL;
}

struct error *vendor_metric_groups(const struct vendor_metric *metric, struct textset *out)
{
	for (const char *at = metric->entry.topics; *at; at += *at == ';') {
		size_t length = strcspn(at, ";");

		TRY_ALLOC(!length || textset_add(out, at, length) != KEY_NONE);
		at += length;
	}
	return NULL;
}
