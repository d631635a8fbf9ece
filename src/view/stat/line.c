#include "view/stat/line.h"

#include <stdio.h>

#include "view/format/wrap.h"

#define LINE(member) TABLE_FIELD(struct stat_line, member)

enum { TIME_WIDTH = 16, METRIC_WIDTH = 38, JSON_DECIMALS = 6 };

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

void stat_line_set_aggregate(struct stat_line *line, size_t aggregate)
{
	static const struct aggregate_column whole_core = { .key = "core",
							    .prefix = "",
							    .width = -16 };
	const struct count_aggregate *chosen = &line->view->counts->aggregates.items[aggregate];

	line->aggregate = chosen->label;
	if (chosen->whole_core)
		line->column = &whole_core;
}

const char *stat_metric_unit(const struct metric_definition *metric, struct buffer *out)
{
	buffer_printf(out, "%s%s%s", metric->unit, *metric->unit ? "  " : "", metric->name);
	return buffer_as_text(out);
}

const char *stat_metric_value(const struct metric_definition *metric, double value,
			      unsigned decimals, struct buffer *out)
{
	/* A user's formula, or a vendor's that is no share, may be of any size, and must not round
	 * to 0. */
	if ((!metric->group || (metric->vendor && metric->decimals > 1)) && value != 0 &&
	    fabs(value) < pow(10, 2 - (double)decimals))
		buffer_printf(out, "%.3g", value);
	else
		buffer_printf(out, "%.*f", (int)decimals, value);
	return buffer_as_text(out);
}

struct table stat_table(const struct stat_view *view, struct json *json)
{
	json->spaced_colon = true;
	return (struct table){ .out = json->out,
			       .json = view->style.json ? json : NULL,
			       .separator = view->style.separator };
}

/* perf's titles for people do not stand over their columns. */
static void add_heading(const struct stat_line *line, struct buffer *out)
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

void stat_add_prefix(const struct stat_line *line, struct table table, bool as_titles)
{
	static const struct table_unit seconds = { .json_decimals = 9 };
	struct aggregate_column by = line->column ? *line->column : (struct aggregate_column){ 0 };
	bool timed = line->time ||
		     (table.separator && line->is_summary && line->view->style.labels_summary);
	SCOPED(buffer) label = { 0 };

	if (as_titles && !table.separator) {
		add_heading(line, table.out);
		return;
	}
	if (line->column && !as_titles)
		buffer_printf(&label, "%s%s", by.prefix, line->aggregate);

	struct table_column columns[] = {
		{ "interval", LINE(seconds), .unit = &seconds, .hidden = !line->time },
		{ NULL, "time", TIME_WIDTH, .text = line->time ?: "summary", .hidden = !timed,
		  .verbatim = true },
		{ by.key, .text = line->aggregate },
		{ NULL, by.key, (unsigned)abs(by.width), by.width < 0,
		  .text = buffer_as_text(&label) },
		{ "counters", "ctrs", 6, LINE(sources), .hidden = !by.shows_sources },
	};
	table_set_columns(&table, columns, NULL);
	table_add_cells(&table, as_titles ? NULL : line);
	table.out->failed |= label.failed;
	if (!table.json && (timed || line->column))
		buffer_text(table.out, table.separator ?: " ");
}

static void spell_spread(const struct table_cell *cell, struct buffer *out)
{
	buffer_printf(out, "%.2f%%", cell->value.real);
}

/* For people the metric and the percentages are remarks behind the columns. */
static void add_remarks(const struct stat_line *line, const char *value, const char *unit,
			struct buffer *out)
{
	SCOPED(buffer) metric = { 0 };

	if (line->metric)
		buffer_printf(&metric, " # %8s %s", value, unit);
	if (line->metric && line->past_threshold > 0)
		buffer_text(&metric, " (past threshold)");
	pad_text(out, buffer_as_text(&metric), -METRIC_WIDTH);
	out->failed |= metric.failed;
	if (!line->only_metric && line->spread > 0)
		buffer_printf(out, "  ( +-%6.2f%% )", line->spread);
	if (!line->only_metric && line->share < 100)
		buffer_printf(out, "  (%.2f%%)", line->share);
	while (out->size && out->data[out->size - 1] == ' ')
		out->size--;
}

/* `value` and `unit` are the metric's. */
static void add_cells(const struct stat_line *line, struct table table, const char *value,
		      const char *unit)
{
	static const struct table_unit percent = { .decimals = 2, .json_decimals = 2 };
	bool for_people = !table.json && !table.separator;
	SCOPED(buffer) digits = { 0 };
	const char *count = spell_value(line, table.json ? JSON_DECIMALS : line->decimals,
					for_people ? line->view->style.thousands : "", &digits);
	struct table_column columns[] = {
		{ "counter-value", "", 18, .text = count },
		{ "unit", "", 4, true, .text = line->counter->event->unit },
		{ "event", "", 32, true, .text = line->counter->name },
		{ "cgroup", "", 16, true, .text = line->counter->cgroup,
		  .hidden = !line->has_cgroups },
		{ "variance", "", LINE(spread), .unit = &percent, .spell = spell_spread,
		  .hidden = for_people || !line->has_spread },
		{ "event-runtime", "", LINE(running), .hidden = for_people },
		{ "pcnt-running", "", LINE(share), .unit = &percent, .hidden = for_people },
		{ "metric-value", "", .text = value, .hidden = for_people, .verbatim = true },
		{ "metric-unit", "", .text = unit, .hidden = for_people },
		{ "metric-threshold", "", .text = line->past_threshold > 0 ? "bad" : "good",
		  .hidden = !table.json || isnan(line->past_threshold) },
	};

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		columns[i].absent = i < COUNT_OF(columns) - 3 ? line->only_metric : !line->metric;
	table_set_columns(&table, columns, NULL);
	table_add_cells(&table, line);
	table.out->failed |= digits.failed;
	if (for_people)
		add_remarks(line, value, unit, table.out);
}

void stat_add_line(const struct stat_line *line, struct buffer *out)
{
	struct json json = { .out = out };
	struct table table = stat_table(line->view, &json);
	SCOPED(buffer) value = { 0 };
	SCOPED(buffer) unit = { 0 };

	if (line->metric)
		stat_metric_unit(line->metric, &unit);
	if (line->metric && (table.json || !table.separator || !isnan(line->metric_value)))
		stat_metric_value(line->metric, line->metric_value,
				  table.json ? JSON_DECIMALS : line->metric->decimals, &value);
	table_begin_row(&table);
	stat_add_prefix(line, table, false);
	add_cells(line, table, buffer_as_text(&value), buffer_as_text(&unit));
	table_end_row(&table);
	out->failed |= value.failed || unit.failed;
}
