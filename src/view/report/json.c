#include "view/report/json.h"

#include "base/text.h"
#include "perfdata/hybrid.h"
#include "view/mem/latencies.h"

enum { FORMAT_VERSION = 1, PERCENT_DECIMALS = 4 };

/* One event's part of the document. */
struct report_json_section {
	struct json *json;
	const struct report *report;
	uint32_t event;
	bool error_bars;
};

static void add_share(const struct report_json_section *section, const char *key,
		      struct weight weight, struct weight total, bool with_interval)
{
	struct json *json = section->json;

	json_object(json, key);
	json_real(json, "percent", percent_of(weight.period, total.period), PERCENT_DECIMALS);
	json_unsigned(json, "period", weight.period);
	json_unsigned(json, "samples", weight.samples);
	if (with_interval) {
		struct confidence_interval interval =
			report_interval(section->report, section->event, weight, total);

		json_real(json, "low", interval.low, PERCENT_DECIMALS);
		json_real(json, "high", interval.high, PERCENT_DECIMALS);
	}
	json_end_object(json);
}

static void add_weight(const struct report_json_section *section, const char *key,
		       struct weight weight)
{
	add_share(section, key, weight, report_total(section->report, section->event),
		  section->error_bars);
}

static void add_figure(const struct report_json_section *section, const struct report_table *table,
		       const struct report_row *row, enum report_figure figure)
{
	const struct report *report = section->report;

	add_share(section, report_figures[figure].json_key,
		  report_figure_of(report, table, row, figure, 0),
		  report_figure_total(report, figure, section->event),
		  section->error_bars && !figure_is_second(report->query, figure));
}

/* Besides the row's own share. */
static bool has_figure(const struct query *query, enum report_figure figure)
{
	if (figure_has_children(figure) && !query->children)
		return false;
	return figure_is_latency(figure) ? query->two_measures
	       : figure >= FIGURE_KERNEL ? query->by_mode
					 : figure == FIGURE_CHILDREN;
}

static void add_branches(const struct report_json_section *section, const char *key,
			 const struct call_node *node)
{
	struct json *json = section->json;

	json_array(json, key);
	for (size_t number = 0; number < node->branch_count; number++) {
		const struct call_node *branch = &node->branches[number];

		json_object(json, NULL);
		json_array(json, "frames");
		for (size_t i = 0; i < branch->length; i++) {
			const struct cell *label = report_label(section->report, branch->labels[i]);

			json_object(json, NULL);
			json_bytes(json, "name", label->text, label->length);
			json_text(json, "dso", *label->dso ? label->dso : NULL);
			json_bool(json, "inlined", label->inlined);
			json_end_object(json);
		}
		json_end_array(json);
		add_weight(section, "total", branch->total);
		add_weight(section, "self", branch->self);
		add_branches(section, "branches", branch);
		json_end_object(json);
	}
	json_end_array(json);
}

static const char *const mode_names[UINT8_MAX + 1] = {
	['.'] = "user", ['k'] = "kernel", ['g'] = "guest kernel", ['u'] = "guest user"
};

void view_cells_json(const struct sort_key *keys, const struct cell *const *cells, size_t count,
		     struct json *json)
{
	const struct cell *code = NULL;

	json_object(json, "keys");
	for (size_t key = 0; key < count; key++) {
		const struct sort_key *sort_key = &keys[key];
		const struct cell *cell = cells[key];
		size_t padding = sort_key->aspect == KEY_TASK ? strspn(cell->text, " ") : 0;

		json_bytes(json, sort_key->name, cell->text + padding, cell->length - padding);
		if (sort_key->subject == OF_CODE && cell->level)
			code = cell;
	}
	json_end_object(json);
	if (code) {
		json_text(json, "mode", mode_names[(uint8_t)code->level] ?: "hypervisor");
		json_bool(json, "named", !code->is_address);
		json_bool(json, "inlined", code->inlined);
	}
}

static void add_keys(struct json *json, const struct report *report, const struct report_row *row)
{
	const struct query *query = report->query;
	size_t count = query->hierarchy ? row->level + 1U : query->keys.count;
	const struct cell *cells[MAX_KEYS];
	struct summed_cell room[MAX_KEYS];

	for (size_t key = 0; key < count; key++)
		cells[key] = report_shown_cell(report, row, key, &room[key]);
	view_cells_json(query->keys.of, cells, count, json);
}

static void add_waits(struct json *json, const struct report *report,
		      const struct report_table *table, const struct report_row *row)
{
	json_object(json, "waits");
	for (enum report_figure figure = FIGURE_WAITS; figure_is_of_waits(figure); figure++) {
		struct weight weight = report_figure_of(report, table, row, figure, 0);

		json_unsigned(json, report_figures[figure].json_key,
			      figure_amount(figure, &weight));
	}
	json_end_object(json);
}

/* The classes of one name share an object, which has only those that the row has samples in. */
static void add_accumulated(const struct report_json_section *section,
			    const struct report_table *table, const struct report_row *row)
{
	const struct report *report = section->report;

	for (enum report_figure figure = FIGURE_WEIGHT1; figure_is_accumulated(figure); figure++) {
		const struct figure_descriptor *about = &report_figures[figure];

		if (!columns_have(&report->query->columns,
				  (struct report_column){ .number = figure }))
			continue;

		struct weight sum = report_figure_of(report, table, row, figure, 0);
		if (!figure_is_of_access(figure)) {
			json_real(section->json, about->json_key,
				  (double)sum.period / (double)MAX(sum.samples, 1),
				  PERCENT_DECIMALS);
			continue;
		}
		if (!text_equal(about[-1].name, about->name))
			json_object(section->json, about->name);
		if (sum.samples)
			add_figure(section, table, row, figure);
		if (!text_equal(about[1].name, about->name))
			json_end_object(section->json);
	}
}

static MUST_USE struct error *add_table(const struct report_json_section *section,
					const struct accesses *accesses,
					const struct overview *overview,
					const struct report_table *table, int fd)
{
	const struct report *report = section->report;
	struct weight total = report_figure_total(report, FIGURE_SELF, table->first_event);
	struct json *json = section->json;

	json_object(json, NULL);
	json_text(json, "name", report->recording->events.items[table->first_event].name);
	json_unsigned(json, "samples", total.samples);
	json_unsigned(json, "period", total.period);
	view_event_overview_json(overview, table->first_event, json);
	if (report->query->measure == MEASURE_WEIGHT)
		view_latencies_json(accesses, table->first_event, json);
	json_array(json, "rows");
	vec_for_each(row, &table->rows) {
		if (!report_shows(report, table, row))
			continue;
		json_object(json, NULL);
		add_keys(json, report, row);
		add_figure(section, table, row, FIGURE_SELF);
		for (enum report_figure figure = 0; figure < FIGURES; figure++)
			if (has_figure(report->query, figure))
				add_figure(section, table, row, figure);
		if (report->query->times_waits)
			add_waits(json, report, table, row);
		if (report->query->accumulator_count)
			add_accumulated(section, table, row);
		if (report->query->graph.form != GRAPH_NONE)
			add_branches(section, "call_graph",
				     row->graph ? row->graph : &(struct call_node){ 0 });
		json_end_object(json);
		TRY(buffer_write_if_full(json->out, fd, "the report"));
	}
	json_end_array(json);
	json_end_object(json);
	return NULL;
}

static void add_caveats(struct json *json, const struct pipeline_counts *counts,
			const struct notes *notes)
{
	json_unsigned(json, "lost", stream_lost(&counts->records));
	json_unsigned(json, "dropped_by_hardware", counts->records.dropped_by_hardware);
	json_unsigned(json, "throttled", counts->records.of_type[RECORD_THROTTLE]);
	json_unsigned(json, "truncated_stacks", stack_ends_count_cut(&counts->stack_ends));
	json_notes(json, notes);
}

struct error *view_report_json(const struct report *report, const struct accesses *accesses,
			       const struct overview *overview, const struct notes *notes,
			       bool error_bars, int fd)
{
	SCOPED(buffer) out = { 0 };
	struct json json = { .out = &out, .open_depth = 4 };

	json_object(&json, NULL);
	json_unsigned(&json, "version", FORMAT_VERSION);
	view_overview_json(overview, &json);
	add_caveats(&json, pipeline_counts(overview->pipeline), notes);
	json_array(&json, "events");
	vec_for_each(table, &report->tables) {
		struct report_json_section section = { .json = &json,
						       .report = report,
						       .event = table->first_event,
						       .error_bars = error_bars };

		if (report_total(report, section.event).samples ||
		    (!attr_is_dummy(&report->recording->events.items[section.event].attr) &&
		     !hybrid_is_absorbed(report->recording, section.event)))
			TRY(add_table(&section, accesses, overview, table, fd));
	}
	json_end_array(&json);
	json_end_object(&json);
	return buffer_write(&out, fd, "the report");
}
