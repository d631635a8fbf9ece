/* Figures derived from counts: those that the user asks for, and those that come for free. */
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

/* A metric on the line of one counter. */
struct binding {
	size_t host, metric;
	uint32_t counters[MAX_OPERANDS]; /* KEY_NONE for duration_time */
};

/* A zeroed set is empty. */
struct metrics {
	VEC(struct metric) all;
	VEC(struct binding) bindings; /* by host, the requested ones first */
	struct arena arena;
};

/*
 * One -M option: names, groups and NAME=FORMULA, with commas between. Events that the list lacks
 * are added to it. `clock` is the event that built-in metrics take CPU time from.
 */
MUST_USE struct error *metrics_request(struct metrics *metrics, const char *text,
				       struct event_list *list, const char *clock);
/* Whether this machine has names for all events of the definition. */
bool metric_is_possible(const struct metric_definition *definition, struct event_list *list);
/* Adds the automatic metrics, and finds each metric's counters. */
MUST_USE struct error *metrics_bind(struct metrics *metrics, const struct counts *counts);
/* NaN if it cannot be computed. */
double metrics_value(const struct metrics *metrics, const struct binding *binding,
		     const struct counts *counts, size_t aggregate);
void metrics_release(struct metrics *metrics);

static inline bool is_duration(const char *operand)
{
	return strcmp(operand, "duration_time") == 0;
}
