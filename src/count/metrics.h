/*
 * Values derived from counts: those that -M asks for, and those shown whenever their events are
 * counted. Metrics are requested before the events open, and bound to counters after. The caller
 * owns and releases the set, and one thread uses it at a time.
 */
#pragma once

#include "count/builtin_metrics.h"
#include "count/counts.h"
#include "count/formula.h"

enum { MAX_METRICS = 256 };

struct metric {
	struct metric_definition definition;
	struct formula formula;
	bool requested;
};

/* A metric as it is shown on the line of one counter, its host. */
struct metric_binding {
	size_t host, metric;
	uint32_t counters[MAX_OPERANDS]; /* KEY_NONE for duration_time */
};

/* A zeroed set is empty. */
struct metrics {
	VEC(struct metric) all;
	VEC(struct metric_binding) bindings; /* by host, the requested ones first */
	struct arena arena;
};

/*
 * One -M option: names, groups and NAME=FORMULA, with commas between. Events that the list lacks
 * are added to it. `clock` is the event that built-in metrics take CPU time from.
 */
MUST_USE struct error *metrics_request(struct metrics *metrics, const char *text,
				       struct event_list *list, const char *clock);
/* Adds the metric alone, without its events. The definition's texts must outlive the set. */
MUST_USE struct error *metrics_add(struct metrics *metrics,
				   const struct metric_definition *definition, bool requested);
bool metrics_has(const struct metrics *metrics, const char *name);
/* Whether every event in the formula passes the test, such as event_name_exists. */
bool metric_has_events(const struct metric_definition *definition, struct event_list *list,
		       bool (*usable)(struct event_list *list, const char *name));
/* Whether it is a generic event, or one that a PMU of this machine lists. */
bool event_name_exists(struct event_list *list, const char *name);
/* Adds the automatic metrics, and finds each metric's counters. */
MUST_USE struct error *metrics_bind(struct metrics *metrics, const struct counts *counts);
/* NaN if it cannot be computed. */
double metrics_value(const struct metrics *metrics, const struct metric_binding *binding,
		     const struct counts *counts, size_t aggregate);
void metrics_release(struct metrics *metrics);

static inline bool is_duration(const char *operand)
{
	return strcmp(operand, "duration_time") == 0;
}
