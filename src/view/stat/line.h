/* One line of counts, before it has a form. */
#pragma once

#include "view/format/json.h"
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
	bool is_summary;
	const struct aggregate_column *column; /* or NULL */
	const char *aggregate;
	const struct counter *counter;
	bool has_cgroups, has_spread;

	unsigned sources;
	const char *mark; /* such as "<not counted>", or NULL */
	long double value;
	int decimals;
	double spread, share; /* percentages */
	uint64_t running;

	bool only_metric; /* a further metric of the line before */
	const struct metric_definition *metric; /* or NULL */
	double metric_value;
};

/* A text that holds the separator is quoted, as CSV readers expect. */
void stat_add_field(struct buffer *out, const char *text, const char *separator);
/* These append to `out`, and return all its text. */
const char *stat_metric_unit(const struct metric_definition *metric, struct buffer *out);
const char *stat_metric_value(const struct metric_definition *metric, double value,
			      unsigned decimals, struct buffer *out);

/* The time and the aggregate. */
void stat_heading_text(const struct stat_line *line, struct buffer *out);
void stat_prefix_text(const struct stat_line *line, struct buffer *out);
void stat_prefix_separated(const struct stat_line *line, struct buffer *out);
void stat_prefix_json(const struct stat_line *line, struct json *json);

void stat_line_text(const struct stat_line *line, struct buffer *out);
void stat_line_separated(const struct stat_line *line, struct buffer *out);
void stat_line_json(const struct stat_line *line, struct buffer *out);
