/*
 * What changed between recordings. Each side is one or more runs, from one or more files; side 0 is
 * the baseline. Add the files side by side, then finish. Costs are mean periods per run.
 *
 * The caller owns and releases the comparison. It keeps its own copy of what it needs from a
 * recording, but the query must outlive it. One thread uses it at a time.
 */
#pragma once

#include "analysis/diff/verdicts.h"
#include "analysis/profile/core_shares.h"
#include "analysis/report/report.h"
#include "perfdata/runs.h"

enum computation { COMPUTE_COST, COMPUTE_DELTA, COMPUTE_DELTA_ABS, COMPUTE_RATIO, COMPUTE_WDIFF };

static inline const char *computation_name(enum computation computation)
{
	static const char *const names[] = { "cost", "delta", "delta-abs", "ratio", "wdiff" };

	return names[computation];
}

struct comparison_query {
	const char *sort;
	enum computation computation;
	double weights[2]; /* for wdiff: of the baseline, and of the other side */
	uint64_t order; /* the side that ranks the rows */
	bool baseline_only, relative;
	bool of_spans; /* only a part of each recording's time counts */
	double percent_limit;
	/* Applied once names are matched, so that either side's name for a thing will do. */
	struct textset comms, dsos, symbols;
};

enum { MAX_SIDES = 64, MAX_COMPARED_RUNS = 10000 };

struct compared_event {
	const char *name;
	struct event_attr attr;
	uint64_t unlisted; /* the period that the pipeline's own filter left out */
	uint64_t grain; /* not 0 if it has timed samples */
	uint32_t table; /* or KEY_NONE */
	bool is_hidden; /* it only tracks, or is merged into another */
	struct core_shares cores;
};

struct compared_file {
	const char *path, *host, *kernel, *processor; /* all but the path may be NULL */
	uint64_t first_time, last_time; /* of its samples */
	bool has_samples, unfinished, damaged;
	double lost_percent;
	uint64_t command_ns; /* as in struct pipeline_counts */
	struct command_runs runs; /* none without --repeat */
	size_t side, run_count;
	struct compared_event *events;
	size_t event_count;
};

/* Describes a pipeline that has run. `totals` is by event. `has_samples` and `side` stay zero. */
MUST_USE struct error *compared_file_describe(const struct pipeline *pipeline,
					      const struct event_totals *totals,
					      struct arena *arena, struct compared_file *out);
/* Whether it counts the program's own steps, on whatever core and however busy the machine is. */
bool event_counts_work(const struct event_attr *attr);
bool events_count_alike(const struct recorded_event *a, const struct recorded_event *b);
/* Notes differences in how two recordings were made. comparison_finish does this by itself. */
void note_differences(const struct compared_file *base, uint32_t base_event,
		      const struct compared_file *file, uint32_t event, struct notes *notes);

struct compared_row {
	const struct cell **cells; /* by key */
	struct run_costs runs; /* of all sides */
	struct cost_change *changes; /* by side, from 1 */
	double rank;
	unsigned standing; /* rows are sorted by this first, and then by rank */
	bool selected;
};

struct compared_rows {
	VEC(struct compared_row) list;
};

struct compared_table {
	const struct compared_event *event; /* the baseline's */
	struct compared_row total; /* of what the filters select */
	double *wholes; /* by side: what shares are shares of */
	struct compared_rows rows, commands; /* both ranked; a command has one cell */
};

/* It starts as { .query = &query }. */
struct comparison {
	const struct comparison_query *query;
	enum computation computation; /* the query's, unless costs cannot be compared */
	struct sort_key keys[MAX_KEYS];
	size_t key_count;
	struct run_span sides[MAX_SIDES];
	bool alternates[MAX_SIDES]; /* it and the baseline were recorded in turns */
	bool unlike_events; /* then verdicts mean nothing */
	size_t side_count, run_count;
	VEC(struct compared_file) files;
	VEC(struct compared_table) tables;
	/* It has only a total. Its event is NULL unless a command set the length of every run. */
	struct compared_table elapsed;

	struct diff_rows *diff_rows;
	struct arena arena;
};

/* Runs the pipeline, which may be freed afterwards. `side` is the last one, or the next. */
MUST_USE struct error *comparison_add(struct comparison *comparison, struct pipeline *pipeline,
				      size_t side, struct notes *notes);
MUST_USE struct error *comparison_finish(struct comparison *comparison, struct notes *notes);
bool comparison_has_rows(const struct comparison *comparison);
void comparison_release(struct comparison *comparison);

static inline double row_cost(const struct compared_row *row, size_t side)
{
	return side ? row->changes[side].after : row->changes[1].before;
}

static inline double row_percent(const struct compared_table *table, const struct compared_row *row,
				 size_t side)
{
	return table->wholes[side] > 0 ? 100 * row_cost(row, side) / table->wholes[side] : 0;
}

/* perf's figure for the row: a difference of percentages, a ratio, or a weighted difference. */
double row_figure(const struct comparison *comparison, const struct compared_table *table,
		  const struct compared_row *row, size_t side);

/* Whether run-to-run spread is known, and not just sampling error. */
static inline bool side_has_spread(const struct comparison *comparison, size_t side)
{
	return comparison->sides[0].count + comparison->sides[side].count > 2;
}
