#include "events/tables.h"

#include "base/text.h"
#include "tables/patterns.h"

void machine_tables_free(struct machine_tables *tables)
{
	if (!tables)
		return;
	installed_index_release(&tables->installed);
	vec_release(&tables->parts);
	free(tables);
}

DEFINE_AUTO(machine_tables)

static MUST_USE struct error *add_part(struct machine_tables *tables, struct tables_part part)
{
	TRY(installed_index_model(&tables->installed, part.id.text, &part.model));
	tables->knows_processor |= part.model.folder && *part.id.text;
	TRY_ALLOC(!part.model.folder || vec_push(&tables->parts, part));
	return NULL;
}

static MUST_USE struct error *add_parts(struct event_list *list, struct machine_tables *tables)
{
	struct pmus *pmus;

	TRY(events_pmus(list, &pmus));
	tables->id = processor_id(list->system, 0);

	bool by_core = pmus->cores > 1 && text_starts(tables->id.text, "0x");
	vec_for_each(pmu, &pmus->all)
		if (by_core && pmu->core && pmu->cpus.numbers.count)
			TRY(add_part(tables, (struct tables_part){
						     .id = processor_id(list->system,
									pmu->cpus.numbers.items[0]),
						     .core = pmu }));
	if (!by_core && *tables->id.text)
		TRY(add_part(tables, (struct tables_part){ .id = tables->id }));
	return add_part(tables, (struct tables_part){ 0 });
}

struct error *events_tables(struct event_list *list, const struct machine_tables **out)
{
	if (!list->tables) {
		AUTO(machine_tables) *tables = calloc(1, sizeof(*tables));

		TRY_ALLOC(tables);
		TRY(installed_index_open(list->system, &tables->installed));
		if (tables->installed.path)
			TRY(add_parts(list, tables));
		list->tables = TAKE(tables);
	}
	*out = list->tables;
	return NULL;
}

bool tables_know_processor(struct event_list *list)
{
	const struct machine_tables *tables;
	AUTO(error) *error = events_tables(list, &tables);

	list->lacked_memory |= error && error->kind == ERROR_NO_MEMORY;
	return !error && tables->knows_processor;
}

bool tables_entry_is_for(struct event_list *list, const struct tables_part *part,
			 const struct tables_entry *entry, const struct pmu *pmu)
{
	char identifier[128];
	bool fits = false;

	if (!*entry->pmu)
		return part->core ? pmu == part->core : pmu->core;
	if (!pattern_fits_pmu(entry->pmu, pmu->name))
		return false;
	if (!*entry->identifier)
		return true;
	system_line(list->system, identifier, sizeof(identifier), PMU_FOLDER "/%s/identifier",
		    pmu->name);

	AUTO(error) *error = pattern_matches(entry->identifier, identifier, &fits);
	list->lacked_memory |= error && error->kind == ERROR_NO_MEMORY;
	return fits;
}

const struct pmu *tables_entry_pmu(struct event_list *list, const struct tables_part *part,
				   const struct tables_entry *entry)
{
	vec_for_each(pmu, &list->pmus->all)
		if (tables_entry_is_for(list, part, entry, pmu))
			return pmu;
	return NULL;
}

struct error *tables_find_event(struct event_list *list, const struct pmu *pmu, const char *name,
				struct tables_entry *out)
{
	const struct machine_tables *tables;

	TRY(events_tables(list, &tables));
	vec_for_each(part, &tables->parts) {
		struct tables_range named = tables_named(&part->model, TABLES_EVENTS, name);

		for (size_t i = named.first; i < named.end; i++) {
			*out = tables_entry_at(&part->model, TABLES_EVENTS, i);
			if (!pmu || tables_entry_is_for(list, part, out, pmu))
				return NULL;
		}
	}
	*out = (struct tables_entry){ 0 };
	return NULL;
}

struct error *tables_explain_unknown(struct event_list *list, struct error *error)
{
	if (tables_know_processor(list) || !list->tables)
		return error;

	const struct machine_tables *tables = list->tables;
	if (!tables->installed.path)
		return error_explain(error, TABLES_CURE);
	return error_explain(error,
			     "The installed tables do not know this processor (%s).\n"
			     "Give 'tacho tables install' the source of a newer kernel.",
			     tables->id.text);
}
