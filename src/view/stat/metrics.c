#include "view/stat/metrics.h"

#include <math.h>

#include "view/format/wrap.h"

enum { NARROWEST = 12 };

struct metric_column {
	const struct binding *binding;
	const struct metric_definition *metric;
	const char *title;
	int width;
};

struct metric_row {
	uint64_t key;
	size_t aggregate;
};

struct metric_table {
	const struct stat_view *view;
	VEC(struct metric_column) columns;
	VEC(struct metric_row) rows;
	struct arena arena;
};

static void metric_table_release(struct metric_table *table)
{
	vec_release(&table->columns);
	vec_release(&table->rows);
	arena_release(&table->arena);
}

static bool has_column(const struct stat_view *view, const struct binding *binding)
{
	const struct metric *metric = &view->metrics->all.items[binding->metric];

	/* Those that were asked for come first. With any of them, the others are left out. */
	if (view->metrics->all.items[0].requested)
		return metric->requested;
	for (size_t i = 0; i < metric->formula.operand_count; i++)
		if (binding->counters[i] != KEY_NONE &&
		    !view->counts->counters.items[binding->counters[i]].supported)
			return false;
	return true;
}

bool stat_metrics_exist(const struct stat_view *view)
{
	vec_for_each(binding, &view->metrics->bindings)
		if (has_column(view, binding))
			return true;
	return false;
}

/* A metric with several columns has its counter's name in each title. */
static MUST_USE struct error *add_column(struct metric_table *table, const struct binding *binding,
					 bool repeated)
{
	SCOPED(buffer) title = { 0 };
	const struct counter *host = &table->view->counts->counters.items[binding->host];
	struct metric_column column = {
		.binding = binding,
		.metric = &table->view->metrics->all.items[binding->metric].definition
	};

	stat_metric_unit(column.metric, &title);
	if (repeated)
		buffer_printf(&title, " [%s%s%s]", host->name, host->cgroup ? " " : "",
			      host->cgroup ? host->cgroup : "");
	column.title = arena_text(&table->arena, buffer_as_text(&title));
	column.width = (int)MAX(title.size, NARROWEST);
	TRY_ALLOC(!title.failed && column.title && vec_push(&table->columns, column));
	return NULL;
}

static int compare_rows(const void *left, const void *right)
{
	return COMPARE(((const struct metric_row *)left)->key,
		       ((const struct metric_row *)right)->key);
}

static MUST_USE struct error *lay_out(struct metric_table *table)
{
	const struct metrics *metrics = table->view->metrics;
	const struct counts *counts = table->view->counts;
	AUTO_FREE size_t *uses = calloc(metrics->all.count + 1, sizeof(*uses));

	TRY_ALLOC(uses);
	vec_for_each(binding, &metrics->bindings)
		uses[binding->metric]++;
	vec_for_each(binding, &metrics->bindings)
		if (has_column(table->view, binding))
			TRY(add_column(table, binding, uses[binding->metric] > 1));
	for (size_t i = 0; i < counts->aggregates.count; i++)
		TRY_ALLOC(vec_push(&table->rows,
				   (struct metric_row){ counts->aggregates.items[i].key, i }));
	vec_sort(&table->rows, compare_rows);
	return NULL;
}

static void add_cell(const struct metric_table *table, const struct metric_column *column,
		     const char *text, struct buffer *out)
{
	const char *separator = table->view->style.separator;
	bool last = column == &vec_last(&table->columns);

	if (separator)
		stat_add_field(out, text, separator);
	else
		pad_text(out, text, column->width + 1);
	buffer_text(out, last ? "\n" : separator ? separator : " ");
}

static void add_heading(const struct metric_table *table, const struct stat_line *line,
			struct buffer *out)
{
	const char *separator = table->view->style.separator;

	if (separator) {
		const char *titles[] = { line->time ? "time" : NULL,
					 line->column ? line->column->key : NULL,
					 line->column && line->column->shows_sources ? "ctrs"
										     : NULL };

		for (size_t i = 0; i < COUNT_OF(titles); i++)
			if (titles[i])
				buffer_printf(out, "%s%s", titles[i], separator);
	} else {
		stat_heading_text(line, out);
	}
	vec_for_each(column, &table->columns)
		add_cell(table, column, column->title, out);
}

static void add_row(const struct metric_table *table, struct stat_line line, size_t aggregate,
		    struct buffer *out)
{
	const struct stat_view *view = table->view;
	struct json json = { .out = out, .spaced_colon = true };

	line.aggregate = view->counts->aggregates.items[aggregate].label;
	vec_for_each(column, &table->columns)
		line.sources =
			MAX(line.sources,
			    counts_cell(view->counts, aggregate, column->binding->host)->sources);
	if (view->style.json) {
		json_object(&json, NULL);
		stat_prefix_json(&line, &json);
	} else if (view->style.separator) {
		stat_prefix_separated(&line, out);
	} else {
		stat_prefix_text(&line, out);
	}
	vec_for_each(column, &table->columns) {
		SCOPED(buffer) digits = { 0 };
		double value =
			metrics_value(view->metrics, column->binding, view->counts, aggregate);
		const char *text =
			stat_metric_value(column->metric, value, column->metric->decimals, &digits);

		if (view->style.json)
			json_text(&json, column->title, isnan(value) ? "none" : text);
		else
			add_cell(table, column, isnan(value) && view->style.separator ? "" : text,
				 out);
	}
	if (view->style.json)
		json_end_object(&json);
}

struct error *stat_metrics_add(struct stat_line line, bool with_heading, struct buffer *out)
{
	SCOPED(metric_table) table = { .view = line.view };

	TRY(lay_out(&table));
	if (with_heading && !line.view->style.json)
		add_heading(&table, &line, out);
	vec_for_each(row, &table.rows)
		add_row(&table, line, row->aggregate, out);
	return NULL;
}
