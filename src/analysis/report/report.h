/*
 * The answer to a query: a table of rows for each event or group, heaviest first. A report owns its
 * rows and call graphs, and borrows the query and the pipeline. Make it on the pipeline's thread,
 * whose pool it uses; after that, any thread may read it.
 */
#pragma once

#include "analysis/profile/named.h"
#include "analysis/profile/statistics.h"

/* A run of frames that all stacks through it share. */
struct call_node {
	const uint32_t *labels; /* cells */
	size_t length;
	struct weight total, self; /* self: of the stacks that end here */
	struct call_node *branches; /* those that reach the threshold, heaviest first */
	size_t branch_count;
};

struct report_row {
	uint32_t context, code;
	uint16_t level; /* in a hierarchy: the one key that this row shows */
	uint16_t longest_chain; /* of frames, up to MAX_GRAPH_DEPTH */
	uint32_t first_histogram; /* see row_histogram */
	/* One for each event of the table. */
	struct weight *self, *children;
	struct call_node *graph; /* its root has no frames; NULL if there is nothing to show */
};

struct report_table {
	uint32_t first_event, event_count;
	VEC(struct report_row) rows;
};

/* A row's weights lie in one array, with one for each event in each of these places. */
enum row_place { PLACE_SELF, PLACE_CHILDREN, PLACE_SECOND_SELF, PLACE_FIRST_MODE };

static inline size_t row_weight_count(const struct query *query)
{
	return query->by_mode ? PLACE_FIRST_MODE + FIGURES - FIGURE_KERNEL
			      : PLACE_SECOND_SELF + query->two_measures;
}

/* `event` counts within the table. */
static inline struct weight *row_weight(const struct report_table *table,
					const struct report_row *row, size_t place, size_t event)
{
	return &row->self[place * table->event_count + event];
}

static inline size_t place_of_mode(enum report_figure figure)
{
	return PLACE_FIRST_MODE + figure - FIGURE_KERNEL;
}

/* Whether the figure is by the one of two measures that the rows are not weighed by. */
static inline bool figure_is_second(const struct query *query, enum report_figure figure)
{
	return query->two_measures &&
	       figure_is_latency(figure) != (query->measure == MEASURE_LATENCY);
}

static inline uint64_t figure_amount(enum report_figure figure, const struct weight *weight)
{
	enum { PARTS_OF_AN_AVERAGE = 1024 };

	if (report_figures[figure].form == SHOW_AVERAGE)
		return (uint64_t)((unsigned __int128)weight->period * PARTS_OF_AN_AVERAGE /
				  MAX(weight->samples, 1));
	return report_figures[figure].form == SHOW_COUNT ? weight->samples : weight->period;
}

struct report {
	const struct query *query;
	const struct recording *recording;
	struct named_profile named;
	VEC(struct report_table) tables;

	struct histograms histograms; /* by row, then by event of its table, then by accumulator */
	struct arena arena;
	struct call_graphs *graphs;
};

/* Runs the pipeline. The report lasts no longer than it and the query. */
MUST_USE struct error *report_make(struct pipeline *pipeline, const struct query *query,
				   struct notes *notes, struct report *out);

/*
 * Rows by only some of the keys that `all` was made with: those of `query`, which has all of the
 * keys of code or none. The report borrows from `all`. `context_of` is NULL, or has an entry for
 * each of its contexts: those with KEY_NONE are left out, and the others get their numbers in the
 * report.
 */
MUST_USE struct error *report_narrow(struct pipeline *pipeline, const struct named_profile *all,
				     const struct sort_keys *all_keys, const struct query *query,
				     uint32_t *context_of, struct report *out);
void report_release(struct report *report);

static inline const struct cell *report_label(const struct report *report, uint32_t cell)
{
	return &report->named.cells.list.items[cell];
}

static inline const struct cell *report_cell(const struct report *report,
					     const struct report_row *row, size_t key)
{
	const struct named_profile *named = &report->named;
	const uint64_t *words =
		report->query->keys.of[key].subject == OF_CODE
			? keyset_key(&named->codes, row->code, named->code_words)
			: keyset_key(&named->contexts, row->context, named->context_words);

	return report_label(report, (uint32_t)words[report->query->keys.of[key].word]);
}

struct summed_cell {
	struct cell cell;
	char text[sizeof("18446744073709551615")];
};

/* As report_cell, but the cell of a `summed` key is made in `room`. */
const struct cell *report_shown_cell(const struct report *report, const struct report_row *row,
				     size_t key, struct summed_cell *room);

/* Of the row's own samples, and its callees' if there are children. `event` counts within the
 * table. */
static inline const struct histogram *row_histogram(const struct report *report,
						    const struct report_row *row, size_t event,
						    size_t accumulator)
{
	return &report->histograms.of.items[row->first_histogram +
					    event * report->query->accumulator_count + accumulator];
}

/* What any figure is made from. One of waits has their number as `samples`, and a length. */
struct weight report_figure_of(const struct report *report, const struct report_table *table,
			       const struct report_row *row, enum report_figure figure,
			       size_t event);

/* Most processors report few classes of accesses. False for one that no row of the table has. */
bool report_has_figure(const struct report *report, const struct report_table *table,
		       enum report_figure figure);

/* For a walk through the rows: sorting has scattered their parts, so fetch those of later ones. */
void report_look_ahead(const struct report *report, const struct report_table *table,
		       const struct report_row *row);

/* What an event's shares are shares of. */
static inline struct weight report_total(const struct report *report, uint32_t event)
{
	return report->query->relative ? report->named.totals[event].selected
				       : report->named.totals[event].all;
}

/* The same for any figure. */
static inline struct weight report_figure_total(const struct report *report,
						enum report_figure figure, uint32_t event)
{
	const struct event_totals *totals = &report->named.totals[event];
	struct weight total = report_total(report, event);

	if (figure_is_second(report->query, figure))
		total.period =
			report->query->relative ? totals->second_selected : totals->second_all;
	return total;
}

/* A 95% interval, in percent, for the share of `part` in `whole`: the total, or some of it. */
struct confidence_interval report_interval(const struct report *report, uint32_t event,
					   struct weight part, struct weight whole);

/* Whether the row reaches the query's limits, and has the names that it asks for. */
bool report_shows(const struct report *report, const struct report_table *table,
		  const struct report_row *row);
