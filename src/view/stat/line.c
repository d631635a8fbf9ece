#include "view/stat/line.h"

#include <math.h>
#include <stdio.h>

#include "view/format/wrap.h"

enum { VALUE_WIDTH = 18, UNIT_WIDTH = 4, NAME_WIDTH = 32, CGROUP_WIDTH = 16, TIME_WIDTH = 16 };
enum { METRIC_WIDTH = 38, SOURCES_WIDTH = 8 };

static const char *spell_value(const struct stat_line *line, int decimals, const char *thousands,
			       struct buffer *out)
{
	char plain[512];

	if (line->mark)
		return line->mark;
	(void)snprintf(plain, sizeof(plain), "%.*Lf", decimals, line->value);

	size_t digits = strspn(plain, "0123456789");
	for (size_t i = 0; plain[i]; i++) {
		if (i && i < digits && (digits - i) % 3 == 0)
			buffer_text(out, thousands);
		buffer_char(out, plain[i]);
	}
	return buffer_as_text(out);
}

const char *stat_metric_unit(const struct metric_definition *metric, struct buffer *out)
{
	buffer_printf(out, "%s%s%s", metric->unit, *metric->unit ? "  " : "", metric->name);
	return buffer_as_text(out);
}

const char *stat_metric_value(const struct metric_definition *metric, double value,
			      unsigned decimals, struct buffer *out)
{
	/* A user's formula may be of any size, and must not round to 0. */
	if (!metric->group && value != 0 && fabs(value) < pow(10, 2 - (double)decimals))
		buffer_printf(out, "%.3g", value);
	else
		buffer_printf(out, "%.*f", (int)decimals, value);
	return buffer_as_text(out);
}

static const char *spell_aggregate(const struct stat_line *line, struct buffer *out)
{
	buffer_printf(out, "%s%s", line->column->prefix, line->aggregate);
	return buffer_as_text(out);
}

void stat_heading_text(const struct stat_line *line, struct buffer *out)
{
	const struct aggregate_column *column = line->column;
	enum grouping grouping = line->view->counts->rules.grouping;

	if (line->time)
		buffer_printf(out, "#%*s ", TIME_WIDTH - 1, "time");
	if (column)
		buffer_printf(out, "%*s %s", column->width,
			      grouping == BY_THREAD ? "comm-pid" : column->key,
			      !column->shows_sources  ? ""
			      : grouping == BY_SOCKET ? "ctrs "
						      : "  ctrs ");
}

void stat_prefix_text(const struct stat_line *line, struct buffer *out)
{
	SCOPED(buffer) aggregate = { 0 };

	if (line->time)
		buffer_printf(out, "%*s ", TIME_WIDTH, line->time);
	if (!line->column)
		return;
	pad_text(out, spell_aggregate(line, &aggregate), line->column->width);
	if (line->column->shows_sources)
		buffer_printf(out, " %*u", SOURCES_WIDTH - 2, line->sources);
	buffer_char(out, ' ');
}

static void text_count(const struct stat_line *line, struct buffer *out)
{
	SCOPED(buffer) digits = { 0 };
	const struct counter *counter = line->counter;
	bool blank = line->only_metric;

	pad_text(out,
		 blank ? ""
		       : spell_value(line, line->decimals, line->view->style.thousands, &digits),
		 VALUE_WIDTH);
	buffer_char(out, ' ');
	pad_text(out, blank ? "" : counter->event->unit, -UNIT_WIDTH);
	buffer_char(out, ' ');
	pad_text(out, blank ? "" : counter->name, -NAME_WIDTH);
	if (line->has_cgroups) {
		buffer_char(out, ' ');
		pad_text(out, blank || !counter->cgroup ? "" : counter->cgroup, -CGROUP_WIDTH);
	}
}

void stat_line_text(const struct stat_line *line, struct buffer *out)
{
	SCOPED(buffer) metric = { 0 };
	SCOPED(buffer) value = { 0 };

	stat_prefix_text(line, out);
	text_count(line, out);
	if (line->metric) {
		buffer_printf(&metric, " # %8s ",
			      stat_metric_value(line->metric, line->metric_value,
						line->metric->decimals, &value));
		stat_metric_unit(line->metric, &metric);
	}
	pad_text(out, buffer_as_text(&metric), -METRIC_WIDTH);
	if (!line->only_metric && line->spread > 0)
		buffer_printf(out, "  ( +-%6.2f%% )", line->spread);
	if (!line->only_metric && line->share < 100)
		buffer_printf(out, "  (%.2f%%)", line->share);
	while (out->size && out->data[out->size - 1] == ' ')
		out->size--;
	buffer_char(out, '\n');
}

void stat_add_field(struct buffer *out, const char *text, const char *separator)
{
	bool quoted = strstr(text, separator) || strchr(text, '"');

	buffer_repeat(out, '"', quoted);
	for (const char *at = text; *at;) {
		size_t length = strcspn(at, "\"");

		buffer_printable(out, at, length);
		buffer_repeat(out, '"', at[length] ? 2 : 0);
		at += length + (at[length] != '\0');
	}
	buffer_repeat(out, '"', quoted);
}

static void separated_count(const struct stat_line *line, struct buffer *out)
{
	SCOPED(buffer) digits = { 0 };
	const char *separator = line->view->style.separator, *cgroup = line->counter->cgroup;

	if (line->only_metric) {
		for (int fields = 5 + line->has_cgroups + line->has_spread; fields; fields--)
			buffer_text(out, separator);
		return;
	}
	stat_add_field(out, spell_value(line, line->decimals, "", &digits), separator);
	buffer_text(out, separator);
	stat_add_field(out, line->counter->event->unit, separator);
	buffer_text(out, separator);
	stat_add_field(out, line->counter->name, separator);
	buffer_text(out, separator);
	if (line->has_cgroups) {
		stat_add_field(out, cgroup ? cgroup : "", separator);
		buffer_text(out, separator);
	}
	if (line->has_spread)
		buffer_printf(out, "%.2f%%%s", line->spread, separator);
	buffer_decimal(out, line->running, 0, ' ');
	buffer_printf(out, "%s%.2f%s", separator, line->share, separator);
}

void stat_prefix_separated(const struct stat_line *line, struct buffer *out)
{
	SCOPED(buffer) aggregate = { 0 };
	const char *separator = line->view->style.separator;

	if (line->time || (line->is_summary && line->view->style.labels_summary))
		buffer_printf(out, "%s%s", line->time ? line->time : "summary", separator);
	if (line->column) {
		stat_add_field(out, spell_aggregate(line, &aggregate), separator);
		buffer_text(out, separator);
	}
	if (line->column && line->column->shows_sources)
		buffer_printf(out, "%u%s", line->sources, separator);
}

void stat_line_separated(const struct stat_line *line, struct buffer *out)
{
	SCOPED(buffer) value = { 0 };
	SCOPED(buffer) unit = { 0 };
	const char *separator = line->view->style.separator;

	stat_prefix_separated(line, out);
	separated_count(line, out);
	if (line->metric && !isnan(line->metric_value))
		buffer_text(out, stat_metric_value(line->metric, line->metric_value,
						   line->metric->decimals, &value));
	buffer_text(out, separator);
	if (line->metric)
		stat_add_field(out, stat_metric_unit(line->metric, &unit), separator);
	buffer_char(out, '\n');
}

static void json_count(const struct stat_line *line, struct json *json)
{
	SCOPED(buffer) digits = { 0 };

	json_text(json, "counter-value", spell_value(line, 6, "", &digits));
	json_text(json, "unit", line->counter->event->unit);
	json_text(json, "event", line->counter->name);
	if (line->has_cgroups)
		json_text(json, "cgroup", line->counter->cgroup ? line->counter->cgroup : "");
	if (line->has_spread)
		json_real(json, "variance", line->spread, 2);
	json_unsigned(json, "event-runtime", line->running);
	json_real(json, "pcnt-running", line->share, 2);
}

void stat_prefix_json(const struct stat_line *line, struct json *json)
{
	if (line->time)
		json_real(json, "interval", strtod(line->time, NULL), 9);
	if (line->column)
		json_text(json, line->column->key, line->aggregate);
	if (line->column && line->column->shows_sources)
		json_unsigned(json, "counters", line->sources);
}

void stat_line_json(const struct stat_line *line, struct buffer *out)
{
	SCOPED(buffer) value = { 0 };
	SCOPED(buffer) unit = { 0 };
	struct json json = { .out = out, .spaced_colon = true };

	json_object(&json, NULL);
	stat_prefix_json(line, &json);
	if (!line->only_metric)
		json_count(line, &json);
	if (line->metric) {
		json_text(&json, "metric-value",
			  stat_metric_value(line->metric, line->metric_value, 6, &value));
		json_text(&json, "metric-unit", stat_metric_unit(line->metric, &unit));
	}
	json_end_object(&json);
}
