/*
 * The part of the installed vendors' tables that describes this machine, and which of the kernel's
 * PMUs each entry is for. An event list reads it on first use and owns it, on its own thread.
 */
#pragma once

#include "events/events.h"
#include "os/processor.h"
#include "tables/location.h"

struct tables_part {
	struct tables_model model;
	struct processor_id id; /* "" for the PMUs that belong to no one processor */
	const struct pmu
		*core; /* if kinds of core have tables of their own, as Arm's do; or NULL */
};

struct machine_tables {
	struct installed_index installed;
	struct processor_id id;
	VEC(struct tables_part) parts; /* none without an index */
	bool knows_processor;
};

MUST_USE struct error *events_tables(struct event_list *list, const struct machine_tables **out);
bool tables_know_processor(struct event_list *list);
void machine_tables_free(struct machine_tables *tables);

/* Whether the entry, which is of that part, is for the PMU. */
bool tables_entry_is_for(struct event_list *list, const struct tables_part *part,
			 const struct tables_entry *entry, const struct pmu *pmu);
/* The first PMU that the entry is for, or NULL. */
const struct pmu *tables_entry_pmu(struct event_list *list, const struct tables_part *part,
				   const struct tables_entry *entry);
/* The PMU's event of that name; with no `pmu`, the first of that name. Or out->name is NULL. */
MUST_USE struct error *tables_find_event(struct event_list *list, const struct pmu *pmu,
					 const char *name, struct tables_entry *out);
/* For a name that was not found: says how to get tables that may know it, if these do not. */
RETURNS_ERROR struct error *tables_explain_unknown(struct event_list *list, struct error *error);
