#include "analysis/report/hot_lines.h"

#include "analysis/report/plan.h"
#include "analysis/report/report.h"

enum { BY_FUNCTION, BY_DSO, BY_LINE };

static int compare_functions(const void *left, const void *right)
{
	const struct function_lines *a = left, *b = right;

	return COMPARE(b->percent, a->percent) ?: strcmp(a->name, b->name) ?: strcmp(a->dso, b->dso);
}

/* Code without a line has an address, or a function and an offset, in its place. */
static bool is_line(const char *place)
{
	const char *colon = strrchr(place, ':');

	return colon && colon[1] >= '1' && colon[1] <= '9';
}

/* The rows come heaviest first. The texts are still the report's. */
static MUST_USE struct error *sum_rows(const struct report *report,
				       const struct report_table *table, struct hot_lines *out)
{
	SCOPED(keyset) known = { 0 };
	struct weight total = report_total(report, table->first_event);

	out->samples = total.samples;
	vec_for_each(row, &table->rows) {
		const struct cell *name = report_cell(report, row, BY_FUNCTION);
		const struct cell *dso = report_cell(report, row, BY_DSO);
		struct line_share line = { report_cell(report, row, BY_LINE)->text,
					   percent_of(row->self->period, total.period) };
		uint32_t number = keyset_add(&known, MAP_KEY((uintptr_t)name, (uintptr_t)dso), 2);

		TRY_ALLOC(number != KEY_NONE);
		TRY_ALLOC(number < out->functions.count ||
			  vec_push(&out->functions, (struct function_lines){ .name = name->text,
									     .dso = dso->text }));

		struct function_lines *function = &out->functions.items[number];
		function->percent += line.percent;
		if (function->line_count < HOT_LINES && is_line(line.place))
			function->lines[function->line_count++] = line;
	}
	return NULL;
}

struct error *hot_lines_find(struct pipeline *pipeline, struct notes *notes, struct hot_lines *out)
{
	SCOPED(query) query = { 0 };
	SCOPED(report) report = { 0 };

	TRY(query_plan(&(struct query_request){ .sort = "sym,dso,srcline" }, pipeline, notes,
		       &query));
	TRY(report_make(pipeline, &query, notes, &report));
	if (report.tables.count)
		TRY(sum_rows(&report, &report.tables.items[0], out));
	vec_sort(&out->functions, compare_functions);
	out->functions.count = MIN(out->functions.count, HOT_FUNCTIONS);
	vec_for_each(function, &out->functions) {
		TRY_ALLOC(function->name = arena_text(&out->arena, function->name));
		TRY_ALLOC(function->dso = arena_text(&out->arena, function->dso));
		for (size_t i = 0; i < function->line_count; i++)
			TRY_ALLOC(function->lines[i].place =
					  arena_text(&out->arena, function->lines[i].place));
	}
	return NULL;
}

void hot_lines_release(struct hot_lines *hot)
{
	vec_release(&hot->functions);
	arena_release(&hot->arena);
}
