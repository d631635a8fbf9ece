/* Writes a comparison as JSON. */
#include "view/report/json.h"
#include "view/diff/columns.h"

enum { FORMAT_VERSION = 1 };

static void add_fields(const struct table *cells, const struct compared_row *row, size_t side,
		       enum diff_field first, enum diff_field last)
{
	for (enum diff_field field = first; field <= last; field++)
		diff_add_cell(cells, row, field, side);
}

static void add_figures(const struct table *cells, const struct compared_row *row, size_t side,
			bool judged)
{
	const struct comparison *comparison =
		((const struct diff_context *)cells->context)->comparison;
	struct run_span span = comparison->sides[side];
	struct run_costs runs = run_costs_within(row->runs, span);

	json_object(cells->json, side ? NULL : "baseline");
	add_fields(cells, row, side, DIFF_COST, DIFF_SAMPLES);
	json_array(cells->json, "runs");
	for (size_t run = span.first, next = 0; run < span.first + span.count; run++) {
		bool present = next < runs.count && runs.items[next].run == run;

		json_unsigned(cells->json, NULL, present ? runs.items[next++].weight.period : 0);
	}
	json_end_array(cells->json);
	if (side && comparison->computation == COMPUTE_COST)
		add_fields(cells, row, side, DIFF_CHANGE, judged ? DIFF_VERDICT : DIFF_RELATIVE);
	else if (side)
		diff_add_cell(cells, row, DIFF_FIGURE, side);
	json_end_object(cells->json);
}

/* Ends the row's object. */
static MUST_USE struct error *add_sides(const struct table *cells, const struct compared_row *row,
					bool judged, int fd)
{
	const struct diff_context *context = cells->context;

	add_figures(cells, row, 0, judged);
	json_array(cells->json, "new");
	for (size_t side = 1; side < context->comparison->side_count; side++)
		add_figures(cells, row, side, judged);
	json_end_array(cells->json);
	json_end_object(cells->json);
	return buffer_write_if_full(cells->out, fd, "the comparison");
}

static MUST_USE struct error *add_table(const struct comparison *comparison,
					const struct compared_table *table, struct json *json,
					int fd)
{
	struct diff_context context = { .comparison = comparison, .table = table };
	struct table cells = { .out = json->out, .json = json, .context = &context };

	json_object(json, NULL);
	json_text(json, "name", table->event->name);
	json_text(json, "unit", attr_is_clock(&table->event->attr) ? "ns" : "events");
	json_object(json, "total");
	TRY(add_sides(&cells, &table->total, true, fd));
	json_array(json, "processes");
	vec_for_each(command, &table->commands.list) {
		json_object(json, NULL);
		json_text(json, "comm", command->cells[0]->text);
		TRY(add_sides(&cells, command, false, fd));
	}
	json_end_array(json);
	json_array(json, "rows");
	vec_for_each(row, &table->rows.list) {
		json_object(json, NULL);
		view_cells_json(comparison->keys, row->cells, comparison->key_count, json);
		TRY(add_sides(&cells, row, true, fd));
	}
	json_end_array(json);
	json_end_object(json);
	return NULL;
}

static MUST_USE struct error *add_elapsed(const struct comparison *comparison, struct json *json,
					  int fd)
{
	struct diff_context context = { .comparison = comparison, .table = &comparison->elapsed };
	struct table cells = { .out = json->out, .json = json, .context = &context };

	if (!comparison->elapsed.event)
		return NULL;
	json_object(json, "elapsed");
	return add_sides(&cells, &comparison->elapsed.total, true, fd);
}

static void add_side(struct json *json, const struct comparison *comparison, const char *key,
		     size_t side)
{
	json_object(json, key);
	json_array(json, "files");
	vec_for_each(file, &comparison->files)
		if (file->side == side)
			json_text(json, NULL, file->path);
	json_end_array(json);
	json_unsigned(json, "runs", comparison->sides[side].count);
	if (side) {
		json_text(json, "covers",
			  side_has_spread(comparison, side) ? "run-to-run spread"
							    : "sampling error");
		json_bool(json, "in_turns", comparison->alternates[side]);
	}
	json_end_object(json);
}

struct error *view_diff_json(const struct comparison *comparison, const struct notes *notes, int fd)
{
	SCOPED(buffer) out = { 0 };
	struct json *json = &(struct json){ .out = &out, .open_depth = 4 };

	json_object(json, NULL);
	json_unsigned(json, "version", FORMAT_VERSION);
	json_text(json, "compute", computation_name(comparison->computation));
	add_side(json, comparison, "baseline", 0);
	json_array(json, "new");
	for (size_t side = 1; side < comparison->side_count; side++)
		add_side(json, comparison, NULL, side);
	json_end_array(json);
	json_notes(json, notes);
	TRY(add_elapsed(comparison, json, fd));
	json_array(json, "events");
	vec_for_each(table, &comparison->tables)
		TRY(add_table(comparison, table, json, fd));
	json_end_array(json);
	json_end_object(json);
	return buffer_write(&out, fd, "the comparison");
}
