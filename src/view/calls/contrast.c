/* `report --vs-others`: for each event, what a slow call had more of than another. */
#include <inttypes.h>

#include "view/calls/page.h"
#include "view/format/fixed.h"

enum contrast_figure { OF_SLOW, OF_OTHER, OF_EXTRA, OF_CHILDREN };
enum { FIGURE_COLUMNS = 7 };

struct contrast_context {
	const struct report *report;
	const struct contrast_table *table;
	const struct recorded_event *event;
};

static struct table_value cost_of(const struct table_cell *cell)
{
	const struct contrast_row *row = cell->row;

	return TABLE_VALUE(REAL, .real = cell->argument == OF_SLOW    ? row->self.slow
					 : cell->argument == OF_OTHER ? row->self.other
					 : cell->argument == OF_EXTRA ? extra_cost(row->self)
								      : extra_cost(row->children));
}

static void add_cost(const struct recorded_event *event, double cost, struct buffer *out)
{
	if (!attr_is_clock(&event->attr)) {
		add_fixed(out, cost, 0, 2);
		return;
	}
	if (cost < 0)
		buffer_char(out, '-');
	add_duration(out, (uint64_t)MIN(fabs(cost), (double)INT64_MAX));
}

static void spell_cost(const struct table_cell *cell, struct buffer *out)
{
	add_cost(((const struct contrast_context *)cell->context)->event, cell->value.real, out);
}

static struct table_value share_of(const struct table_cell *cell)
{
	const struct contrast_context *context = cell->context;
	const struct contrast_row *row = cell->row;
	double whole = extra_cost(context->table->total);

	return TABLE_VALUE(REAL, .real = whole > 0 ? 100 * extra_cost(row->self) / whole : NAN);
}

static struct table_value cell_of(const struct table_cell *cell)
{
	const struct contrast_context *context = cell->context;
	const struct contrast_row *row = cell->row;
	const char *text = report_cell(context->report, row->row, cell->argument)->text;

	return TABLE_VALUE(TEXT, .text = text + strspn(text, " "));
}

static struct table_value event_of(const struct table_cell *cell)
{
	return TABLE_VALUE(TEXT,
			   .text = ((const struct contrast_context *)cell->context)->event->name);
}

static void add_heading(struct calls_page *page, const struct contrast_context *context)
{
	struct call_costs total = context->table->total;
	struct buffer *out = &page->out;

	if (page->view->json) {
		json_text(&page->json, "event", context->event->name);
		json_real(&page->json, "slow", total.slow, 2);
		json_real(&page->json, "other", total.other, 2);
	} else if (calls_page_has_comments(page)) {
		buffer_text(out, "# Event '");
		buffer_printable_text(out, context->event->name);
		buffer_text(out, "', per call: ");
		add_cost(context->event, total.slow, out);
		buffer_text(out, " in a slow one, ");
		add_cost(context->event, total.other, out);
		buffer_text(out, " in another. Share is of the difference.\n#\n");
	}
}

static void add_table(struct calls_page *page, const struct contrast_context *context,
		      bool is_first)
{
	static const struct table_unit plain = { .decimals = 2, .json_decimals = 2 };
	const struct query *query = context->report->query;
#define COST .fits = true, .get = cost_of, .unit = &plain, .spell = spell_cost
	struct table_column columns[FIGURE_COLUMNS + MAX_KEYS] = {
		{ "event", .get = event_of, .hidden = !page->view->separator },
		{ "percent", "Share", 7, .get = share_of, .unit = &table_percent, .missing = "-" },
		{ "extra", "Extra", COST, .argument = OF_EXTRA },
		{ "slow", "Slow", COST, .argument = OF_SLOW },
		{ "other", "Other", COST, .argument = OF_OTHER },
		{ "extra_with_callees", "With callees", COST, .argument = OF_CHILDREN,
		  .hidden = !query->children },
		{ "slow_samples", "Samples", .fits = true,
		  TABLE_FIELD(struct contrast_row, slow_samples) },
	};
	size_t count = FIGURE_COLUMNS;

	for (size_t key = 0; key + 1 < query->keys.count; key++)
		columns[count++] = (struct table_column){ .name = query->keys.of[key].name,
							  .title = query->keys.of[key].header,
							  .left = true,
							  .fits = key + 2 < query->keys.count,
							  .get = cell_of,
							  .argument = key };

	struct table table = calls_page_table(page, columns, count, context);
	table.untitled |= table.separator && !is_first;
	add_heading(page, context);
	table_add(&table, "rows", TABLE_ROWS_OF(&context->table->rows));
}

struct error *view_contrast(const struct calls_view *view, const struct contrast *contrast, int fd)
{
	const struct report *report = contrast->report;
	SCOPED(calls_page) page = { 0 };

	calls_page_begin(&page, view);
	if (view->json) {
		json_unsigned(&page.json, "slow_calls", contrast->slow_calls);
		json_unsigned(&page.json, "other_calls", contrast->other_calls);
		json_array(&page.json, "events");
	} else if (calls_page_has_comments(&page)) {
		buffer_printf(&page.out, "# Calls: %" PRIu64 " slow, %" PRIu64 " other\n",
			      contrast->slow_calls, contrast->other_calls);
	}
	vec_for_each(table, &contrast->tables) {
		struct contrast_context context = {
			.report = report,
			.table = table,
			.event = &report->recording->events.items[table->event]
		};

		if (view->json)
			json_object(&page.json, NULL);
		add_table(&page, &context, table == contrast->tables.items);
		if (view->json)
			json_end_object(&page.json);
		else if (!view->separator)
			buffer_char(&page.out, '\n');
	}
	if (view->json)
		json_end_array(&page.json);
	return calls_page_end(&page, fd);
}
