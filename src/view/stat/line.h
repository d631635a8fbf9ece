/*
 * One line of counts, as text, separated values or JSON. A line only borrows what it points to, and
 * these only append to `out`, on any thread.
 */
#pragma once

#include "view/format/table.h"
#include "view/stat/stat.h"

/* How a grouping's first column is labelled. */
struct aggregate_column {
	const char *key; /* in JSON and in the heading */
	const char *prefix; /* before the label, except in JSON */
	int width; /* negative: to the left */
	bool shows_sources;
};

struct stat_line {
	const struct stat_view *view;
	const char *time; /* or NULL */
	double seconds; /* the same as a number */
	bool is_summary;
	const struct aggregate_column *column; /* or NULL */
	const char *aggregate;
	const struct counter *counter;
	bool has_cgroups, has_spread;

	uint64_t sources;
	const char *mark; /* such as "<not counted>", or NULL */
	long double value;
	int decimals;
	double spread, share; /* percentages */
	uint64_t running;

	bool only_metric; /* a further metric of the line before */
	const struct metric_definition *metric; /* or NULL */
	double metric_value;
	double past_threshold; /* 1, 0, or NaN if there is none */
};

/* Labels the line. The aggregates of whole cores come last, and change its column. */
void stat_line_set_aggregate(struct stat_line *line, size_t aggregate);

/* These append to `out`, and return all its text. */
const char *stat_metric_unit(const struct metric_definition *metric, struct buffer *out);
const char *stat_metric_value(const struct metric_definition *metric, double value,
			      unsigned decimals, struct buffer *out);

/* An empty table in the form that the view asks for, which writes to json->out. */
struct table stat_table(const struct stat_view *view, struct json *json);
/* The time and the aggregate, with a gap behind them, or their titles. `table` is a stat_table. */
void stat_add_prefix(const struct stat_line *line, struct table table, bool as_titles);
void stat_add_line(const struct stat_line *line, struct buffer *out);
