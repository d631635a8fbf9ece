#include "view/report/json.h"
#include "view/diff/diff.h"

enum { FORMAT_VERSION = 1, COST_DECIMALS = 2, PERCENT_DECIMALS = 4, FIGURE_DECIMALS = 6 };
struct diff_json_writing {
	struct json json;
	const struct comparison *comparison;
	const struct compared_table *table;
};

static void add_cost(struct diff_json_writing *writing, const struct compared_row *row, size_t side)
{
	struct run_span span = writing->comparison->sides[side];
	struct run_costs runs = run_costs_within(row->runs, span);
	struct json *json = &writing->json;

	json_real(json, "cost", row_cost(row, side), COST_DECIMALS);
	json_real(json, "percent", row_percent(writing->table, row, side), PERCENT_DECIMALS);
	json_unsigned(json, "samples", sum_of_runs(row->runs, span).samples);
	json_array(json, "runs");
	for (size_t run = span.first, next = 0; run < span.first + span.count; run++) {
		bool present = next < runs.count && runs.items[next].run == run;

		json_unsigned(json, NULL, present ? runs.items[next++].weight.period : 0);
	}
	json_end_array(json);
}

static void add_change(struct diff_json_writing *writing, const struct compared_row *row,
		       size_t side, bool judged)
{
	const struct cost_change *change = &row->changes[side];
	struct json *json = &writing->json;

	if (writing->comparison->computation != COMPUTE_COST) {
		json_real(json, "figure",
			  row_figure(writing->comparison, writing->table, row, side),
			  FIGURE_DECIMALS);
		return;
	}
	json_real(json, "change", change->after - change->before, COST_DECIMALS);
	json_real(json, "change_percent", 100 * (change->after / change->before - 1),
		  PERCENT_DECIMALS);
	if (!judged)
		return;
	json_real(json, "low", change->interval.low, COST_DECIMALS);
	json_real(json, "high", change->interval.high, COST_DECIMALS);
	json_text(json, "verdict", verdict_text(change->verdict));
}

static void add_sides(struct diff_json_writing *writing, const struct compared_row *row,
		      bool judged)
{
	struct json *json = &writing->json;

	json_object(json, "baseline");
	add_cost(writing, row, 0);
	json_end_object(json);
	json_array(json, "new");
	for (size_t side = 1; side < writing->comparison->side_count; side++) {
		json_object(json, NULL);
		add_cost(writing, row, side);
		add_change(writing, row, side, judged);
		json_end_object(json);
	}
	json_end_array(json);
}

static MUST_USE struct error *add_table(struct diff_json_writing *writing, int fd)
{
	const struct comparison *comparison = writing->comparison;
	const struct compared_table *table = writing->table;
	struct json *json = &writing->json;

	json_object(json, NULL);
	json_text(json, "name", table->event->name);
	json_text(json, "unit", attr_is_clock(&table->event->attr) ? "ns" : "events");
	json_object(json, "total");
	add_sides(writing, &table->total, true);
	json_end_object(json);
	json_array(json, "processes");
	vec_for_each(command, &table->commands.list) {
		json_object(json, NULL);
		json_text(json, "comm", command->cells[0]->text);
		add_sides(writing, command, false);
		json_end_object(json);
		TRY(buffer_write_if_full(json->out, fd, "the comparison"));
	}
	json_end_array(json);
	json_array(json, "rows");
	vec_for_each(row, &table->rows.list) {
		json_object(json, NULL);
		view_cells_json(comparison->keys, row->cells, comparison->key_count, json);
		add_sides(writing, row, true);
		json_end_object(json);
		TRY(buffer_write_if_full(json->out, fd, "the comparison"));
	}
	json_end_array(json);
	json_end_object(json);
	return NULL;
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
	struct diff_json_writing writing = { .json = { .out = &out, .open_depth = 4 },
					     .comparison = comparison };
	struct json *json = &writing.json;

	json_object(json, NULL);
	json_unsigned(json, "version", FORMAT_VERSION);
	json_text(json, "compute", computation_name(comparison->computation));
	add_side(json, comparison, "baseline", 0);
	json_array(json, "new");
	for (size_t side = 1; side < comparison->side_count; side++)
		add_side(json, comparison, NULL, side);
	json_end_array(json);
	json_array(json, "notes");
	vec_for_each(note, &notes->texts)
		json_text(json, NULL, *note);
	json_end_array(json);
	json_array(json, "events");
	vec_for_each(table, &comparison->tables) {
		writing.table = table;
		TRY(add_table(&writing, fd));
	}
	json_end_array(json);
	json_end_object(json);
	return buffer_write(&out, fd, "the comparison");
}
