#include "view/stat/metrics.h"

#include "base/sort.h"

enum { NARROWEST = 12 };

struct metric_row {
	uint64_t key;
	size_t aggregate;
};

struct metric_table {
	const struct stat_view *view;
	VEC(struct table_column) columns; /* each has the index of its binding as its argument */
	VEC(struct metric_row) rows;
	struct arena arena;
};

static void metric_table_release(struct metric_table *table)
{
	vec_release(&table->columns);
	vec_release(&table->rows);
	arena_release(&table->arena);
}

static bool has_column(const struct stat_view *view, const struct metric_binding *binding)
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
static MUST_USE struct error *add_column(struct metric_table *table,
					 const struct metric_binding *binding, bool repeated)
{
	SCOPED(buffer) title = { 0 };
	const struct counter *host = &table->view->counts->counters.items[binding->host];
	const struct metrics *metrics = table->view->metrics;
	const struct metric_definition *metric = &metrics->all.items[binding->metric].definition;

	stat_metric_unit(metric, &title);
	if (metric->core && host->event->hybrid)
		buffer_printf(&title, " [%s]", metric->core->name);
	if (repeated)
		buffer_printf(&title, " [%s%s%s]", host->name, host->cgroup ? " " : "",
			      host->cgroup ? host->cgroup : "");

	const char *name = arena_text(&table->arena, buffer_as_text(&title));
	struct table_column column = { .name = name,
				       .title = name,
				       .width = (unsigned)MAX(title.size, NARROWEST) + 1,
				       .argument = (size_t)(binding - metrics->bindings.items) };
	TRY_ALLOC(!title.failed && name && vec_push(&table->columns, column));
	return NULL;
}

static bool is_hidden(const struct stat_view *view, size_t aggregate)
{
	for (size_t i = 0; view->style.hides_zeros && i < view->counts->counters.count; i++)
		if (counts_cell(view->counts, aggregate, i)->raw)
			return false;
	return view->style.hides_zeros;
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
		TRY_ALLOC(is_hidden(table->view, i) ||
			  vec_push(&table->rows,
				   (struct metric_row){ counts->aggregates.items[i].key, i }));
	TRY_ALLOC(sort_by_first_word(table->rows.items, table->rows.count,
				     sizeof(struct metric_row)));
	return NULL;
}

/* Gives each column its text for the aggregate, since perf's JSON has these numbers as strings. */
static MUST_USE struct error *fill_row(struct metric_table *table, struct stat_line *line,
				       size_t aggregate)
{
	const struct stat_view *view = table->view;

	stat_line_set_aggregate(line, aggregate);
	line->sources = 0;
	vec_for_each(column, &table->columns) {
		const struct metric_binding *binding =
			&view->metrics->bindings.items[column->argument];
		const struct metric_definition *metric =
			&view->metrics->all.items[binding->metric].definition;
		double value = metrics_value(view->metrics, binding, view->counts, aggregate).value;
		SCOPED(buffer) digits = { 0 };

		line->sources = MAX(line->sources,
				    counts_cell(view->counts, aggregate, binding->host)->sources);
		if (isnan(value) && (view->style.json || view->style.separator))
			column->text = view->style.json ? "none" : "";
		else
			column->text = arena_text(
				&table->arena,
				stat_metric_value(metric, value, metric->decimals, &digits));
		TRY_ALLOC(column->text && !digits.failed);
	}
	return NULL;
}

/* In perf's layout a separator follows every column, the last too. */
static void end_row(const struct table *table)
{
	buffer_text(table->out, table->separator ?: "");
	table_end_row(table);
}

struct error *stat_metrics_add(struct stat_line line, bool with_heading, struct buffer *out)
{
	SCOPED(metric_table) metrics = { .view = line.view };
	struct json json = { .out = out };
	struct table table = stat_table(line.view, &json);

	TRY(lay_out(&metrics));
	table.columns = metrics.columns.items;
	table.column_count = metrics.columns.count;
	if (with_heading && !table.json) {
		stat_add_prefix(&line, table, true);
		out->size = table_add_cells(&table, NULL);
		end_row(&table);
	}
	vec_for_each(row, &metrics.rows) {
		TRY(fill_row(&metrics, &line, row->aggregate));
		table_begin_row(&table);
		stat_add_prefix(&line, table, false);
		table_add_cells(&table, row);
		end_row(&table);
	}
	return NULL;
}
