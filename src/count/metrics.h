/*
 * Values derived from counts: those that -M asks for, and those shown whenever their events are
 * counted. Metrics are requested before the events open, and bound to counters after. The caller
 * owns and releases the set, and one thread uses it at a time.
 */
#pragma once

#include "count/builtin_metrics.h"
#include "count/counts.h"
#include "count/event_plan.h"
#include "count/formula.h"

enum { MAX_METRICS = 1024 };

struct metric {
	struct metric_definition definition;
	struct formula formula;
	bool requested;
	bool assumes_latency; /* it uses a retirement latency from the tables, not a measured one */
	/*
	 * NULL, unless its events come from the event plan. Then for each operand: its event there,
	 * and once they are arranged its member; KEY_NONE for duration_time. One more is for the
	 * line of a metric that has no other.
	 */
	uint32_t *members;
};

/* A metric as it is shown on the line of one counter, its host. */
struct metric_binding {
	size_t host, metric;
	const uint32_t *counters; /* for each operand; KEY_NONE for duration_time */
};

struct known_metric {
	const char *name;
	double value; /* of its formula, before any scale */
};

/* What it points to must outlive the metrics. */
struct metric_setup {
	const struct target *target; /* or NULL for a command */
	bool by_cpu;
	bool no_group, no_merge, no_threshold;
	bool group_a_run; /* a group is what one run counts, so every event goes into one */
	const struct known_metric *known; /* thresholds take these without counting them again */
	size_t known_count;
};

/* A zeroed set is empty. */
struct metrics {
	struct metric_setup setup;
	VEC(struct metric) all;
	VEC(struct metric_binding) bindings; /* by host, the requested ones first */
	struct event_plan plan;
	uint32_t *next_part; /* by counter: the next one of the same member of the plan, or KEY_NONE
			      */
	struct notes left_out, estimates; /* on metrics that were asked for */
	struct arena arena;
};

/*
 * One -M option: names, groups and NAME=FORMULA, with commas between. Events that the list lacks
 * are added to it, by metrics_finish at the latest. `clock` is the event that built-in metrics take
 * CPU time from.
 */
MUST_USE struct error *metrics_request(struct metrics *metrics, const char *text,
				       struct event_list *list, const char *clock);
/* The same for one level of the top-down method. */
MUST_USE struct error *metrics_request_level(struct metrics *metrics, unsigned level,
					     struct event_list *list);
/* Call it after the last request. */
MUST_USE struct error *metrics_finish(struct metrics *metrics, struct event_list *list);
/*
 * Works out what the formula needs on this machine, and adds nothing to the list or the set's
 * metrics. ERROR_UNSUPPORTED says what is lacking.
 */
MUST_USE struct error *metric_compile(struct metrics *metrics, struct event_list *list,
				      const struct metric_definition *definition,
				      struct metric *out);
/* Makes a built-in top-down metric a planned one, of the core that has `slots`; if there is one. */
MUST_USE struct error *metric_aim_at_slots(struct metric_definition *definition,
					   struct event_list *list);
/* Adds the metric alone, without its events. The definition's texts must outlive the set. */
MUST_USE struct error *metrics_add(struct metrics *metrics,
				   const struct metric_definition *definition, bool requested);
bool metrics_has(const struct metrics *metrics, const char *name);
/* Whether every event in the formula passes the test, such as event_name_exists. */
bool metric_has_events(const struct metric_definition *definition, struct event_list *list,
		       bool (*usable)(struct event_list *list, const char *name));
/* Whether it is a generic event, or one that a PMU of this machine lists. */
bool event_name_exists(struct event_list *list, const char *name);
/* Whether the list has an event that was written so, or has that metric-id. */
bool event_is_listed(const struct event_list *list, const char *name);
/* Adds the automatic metrics, and finds each metric's counters. */
MUST_USE struct error *metrics_bind(struct metrics *metrics, const struct counts *counts);
/* In the metric's unit. */
struct formula_result metrics_value(const struct metrics *metrics,
				    const struct metric_binding *binding,
				    const struct counts *counts, size_t aggregate);
void metrics_release(struct metrics *metrics);

static inline bool is_duration(const char *operand)
{
	return strcmp(operand, "duration_time") == 0;
}
