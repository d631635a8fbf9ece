/*
 * The metrics of the installed vendors' tables, as definitions for this machine. Their texts last
 * as long as the event list, on whose thread the functions run.
 */
#pragma once

#include "base/textset.h"
#include "count/builtin_metrics.h"
#include "events/tables.h"

struct vendor_metric {
	struct tables_entry entry;
	const struct tables_part *part;
	double scale; /* the formula's value times this is in the unit */
};

struct metric_definitions {
	VEC(struct metric_definition) all;
};

DEFINE_RELEASE(metric_definitions, vec, all)

/*
 * Appends the metrics with that name or in that group, or all if it is NULL: one for each kind of
 * core. Those of PMUs that this machine lacks, or that the list leaves out, are passed over.
 */
MUST_USE struct error *vendor_metrics_find(struct event_list *list, const char *name,
					   struct metric_definitions *out);
/* The same for a level of the top-down method, which each vendor's tables name in their own way. */
MUST_USE struct error *vendor_metrics_of_level(struct event_list *list, unsigned level,
					       struct metric_definitions *out);
/* Adds to `out` the names of the metric's groups. */
MUST_USE struct error *vendor_metric_groups(const struct vendor_metric *metric,
					    struct textset *out);
