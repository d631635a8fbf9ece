/*
 * What a report asks of a recording: its keys, columns, call graphs and what counts.
 * analysis/report/plan.h makes one from a user's request. It owns only its keys' arena, so a copy
 * borrows that and is not released. All workers read it while the pipeline runs.
 */
#pragma once

#include "analysis/profile/accumulators.h"
#include "analysis/profile/columns.h"

/* What one sample adds to a row. */
enum measure {
	MEASURE_PERIOD,
	MEASURE_BRANCHES, /* one for each of its branch records, which has a row of its own */
	MEASURE_WEIGHT, /* of a memory access: its latency */
	MEASURE_LATENCY, /* its period, divided by its parallelism */
};

enum graph_form { GRAPH_NONE, GRAPH_ABSOLUTE, GRAPH_RELATIVE, GRAPH_FLAT, GRAPH_FOLDED };
enum graph_unit { GRAPH_BY_FUNCTION, GRAPH_BY_ADDRESS, GRAPH_BY_LINE };

struct graph_query {
	enum graph_form form;
	enum graph_unit unit;
	bool callers_first;
	double threshold; /* percent: of the parent if the form is relative, else of the total */
};

/* Samples that count nowhere, not even in the totals. A zeroed one excludes none. */
struct exclusions {
	bool kernel, user, timed;
	uint64_t unless_operation; /* if not 0: those with none of these DATA_SOURCE_* bits */
};

struct query {
	struct sort_keys keys;
	struct report_columns columns; /* of the text */
	struct report_columns order; /* of the rows; after these, the heaviest comes first */
	struct graph_query graph;
	enum measure measure;
	bool children, hierarchy;
	bool by_mode; /* rows have the figures from FIGURE_KERNEL on */
	/* Rows have periods and latencies. What is not the measure comes from the one accumulator.
	 */
	bool two_measures;
	bool times_waits; /* rows have the figures of waits, from wait_accumulators */
	bool full_source_paths;
	bool only_named_branches;
	bool verbose; /* see struct cells */
	bool relative; /* shares are of the samples that the filter selects */
	bool join_groups, join_all; /* events that share a table */
	double percent_limit;
	const char *part_of_symbol; /* of a row that is shown, or NULL; needs the key symbol */
	uint64_t least_samples; /* of a row that is shown */
	uint64_t sorting_event; /* within a table; its first, if that has no such event */
	const char *parent_pattern; /* NULL for perf's */
	bool only_with_parent;
	/* With a graph: a sample without a stack gets one, of the sampled code alone. */
	bool always_stacks;
	bool count_cut_stacks; /* even if nothing else needs the stacks */
	bool keep_calls; /* with a graph: a frame's code is its number among the named calls */
	bool keep_times; /* with a graph: list every sample */
	struct exclusions excludes;
	const struct accumulator *accumulators; /* not with MEASURE_BRANCHES */
	size_t accumulator_count;
	uint8_t accumulator_of[FIGURES]; /* where figure_is_accumulated */
};

static inline bool query_needs_stacks(const struct query *query)
{
	return query->children || query->graph.form != GRAPH_NONE || query->keys.has_parent;
}

/* The graph's threshold, as a part of `total`. */
static inline uint64_t graph_least_period(const struct query *query, uint64_t total)
{
	double least = (double)total * (query->graph.threshold / 100);

	return least >= (double)UINT64_MAX ? UINT64_MAX : (uint64_t)least;
}

DEFINE_RELEASE(query, sort_keys, keys)
