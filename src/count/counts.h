/*
 * A table of counts, with a column for each counter and a row for each aggregate (a CPU, core,
 * thread and so on). Readings are added for one round, which is a run or an interval. Closing the
 * round scales them for multiplexing, and adds them to the means since counts_restart.
 *
 * The caller owns the table, starts it zeroed and releases it. One thread uses it at a time.
 */
#pragma once

#include "base/map.h"
#include "capture/opened_events.h"

enum grouping {
	BY_NOTHING,
	BY_CPU,
	BY_CORE,
	BY_CLUSTER,
	BY_CACHE,
	BY_DIE,
	BY_SOCKET,
	BY_NODE,
	BY_THREAD
};

struct counts_rules {
	enum grouping grouping;
	int cache_level; /* 0 for the last */
	bool repeats_cores; /* by CPU: each thread of a core shows the sum of a percore event */
	bool merge_boxes, merge_hybrid;
	bool scale; /* estimate what multiplexing missed */
};

/* One event, or the events of one name in several boxes. */
struct counter {
	const struct event *event; /* the first */
	size_t event_count;
	const char *asked; /* its name before any fallback changed it */
	const char *name, *cgroup;
	bool merged, supported;
	bool omitted; /* it has no line */
};

/* Where a reading comes from. Only what the grouping needs has to be set. */
struct reading_origin {
	int cpu, node, cluster;
	struct cpu_position position;
	struct cpu_cache cache;
	bool whole_core; /* by CPU: it counts towards its core all the same */
	int32_t tid;
	const char *thread_name;
};

struct count_aggregate {
	uint64_t key; /* aggregates are shown in its order */
	char label[64];
	bool whole_core;
};

/* A mean, and its uncertainty. */
struct count_series {
	uint64_t count;
	long double mean, squares;
};

void series_add(struct count_series *series, long double value);
/* The standard error of the mean. */
double series_error(const struct count_series *series);

/* The estimate of a multiplexed count: the value times enabled over running. */
uint64_t stretch(uint64_t value, uint64_t enabled, uint64_t running);

struct count_cell {
	struct count_series
		value; /* of the rounds in which it is known, before the event's scale */
	uint64_t raw, enabled, running; /* over all rounds, as they were read */
	unsigned sources; /* CPUs or threads; 0 if the counter does not exist in this aggregate */

	struct counter_reading round;
	uint64_t round_estimate;
	uint64_t round_missed; /* the enabled time of sources that never had a counter */
	unsigned round_sources;
	bool on_task, unscaled;
};

struct counts {
	struct counts_rules rules;
	VEC(struct counter) counters;
	VEC(uint32_t) counter_of; /* for each event */
	MAP(struct count_aggregate) aggregates; /* by their `key` */
	VEC(struct count_cell) cells; /* a row for each aggregate */

	struct count_series elapsed, duration; /* nanoseconds in all, and with the counters on */
	bool has_usage;
	struct count_series user, system;
	struct arena arena;
};

/* `cgroups` has a name or NULL for each event, or is NULL. The list must outlive the counts. */
MUST_USE struct error *counts_init(struct counts *counts, struct counts_rules rules,
				   const struct event_list *list, const char *const *cgroups);
/* The aggregate that readings from there count towards; KEY_NONE without memory. */
uint32_t counts_aggregate(struct counts *counts, const struct reading_origin *origin);
/* `rise` is what the event counted in this round. */
void counts_add(struct counts *counts, size_t event, uint32_t aggregate,
		struct counter_reading rise, bool on_task);
void counts_close_round(struct counts *counts, uint64_t elapsed, uint64_t duration);
void counts_restart(struct counts *counts);
void counts_release(struct counts *counts);

static inline struct count_cell *counts_cell(const struct counts *counts, size_t aggregate,
					     size_t counter)
{
	return &counts->cells.items[aggregate * counts->counters.count + counter];
}

static inline struct counter *counts_counter(const struct counts *counts, size_t event)
{
	return &counts->counters.items[counts->counter_of.items[event]];
}

/* The nanoseconds that a counter's value stands for, in a round. */
long double counts_time_covered(const struct counts *counts, size_t aggregate, size_t counter);
/* In the event's unit; NaN if it did not count. */
long double counts_value(const struct counts *counts, size_t aggregate, size_t counter);
