#include "analysis/calls/contrast.h"

#include <math.h>

#include "base/text.h"

static int compare_rows(const void *left, const void *right)
{
	const struct contrast_row *a = left, *b = right;

	return COMPARE(b->matters_itself, a->matters_itself) ?: COMPARE(b->rank, a->rank)
							     ?: COMPARE(a->row, b->row);
}

static void add_cost(const struct contrast *contrast, struct call_costs *costs, bool is_slow,
		     uint64_t period)
{
	if (is_slow)
		costs->slow += (double)period / (double)contrast->slow_calls;
	else
		costs->other += (double)period / (double)contrast->other_calls;
}

/* Two of the report's rows make one, if they differ only in their last key. */
static MUST_USE struct error *join_rows(const struct contrast *contrast,
					const struct report_table *table,
					struct contrast_table *out)
{
	const struct report *report = contrast->report;
	size_t speed = report->query->keys.count - 1;
	SCOPED(keyset) seen = { 0 };

	vec_for_each(row, &table->rows) {
		bool is_slow = text_equal(report_cell(report, row, speed)->text,
					  call_speed_name(SPEED_SLOW));
		uint64_t cells[MAX_KEYS];

		for (size_t key = 0; key < speed; key++)
			cells[key] = (uintptr_t)report_cell(report, row, key);

		uint32_t number = keyset_add(&seen, cells, speed);
		TRY_ALLOC(number != KEY_NONE &&
			  (number < out->rows.count ||
			   vec_push(&out->rows, (struct contrast_row){ .row = row })));

		struct contrast_row *joined = &out->rows.items[number];
		add_cost(contrast, &joined->self, is_slow, row->self->period);
		add_cost(contrast, &joined->children, is_slow, row->children->period);
		add_cost(contrast, &out->total, is_slow, row->self->period);
		joined->slow_samples += is_slow ? row->self->samples : 0;
	}
	return NULL;
}

static void rank_rows(struct contrast_table *table, double percent_limit)
{
	double least = fabs(extra_cost(table->total)) * percent_limit / 100;
	size_t kept = 0;

	vec_for_each(row, &table->rows) {
		row->matters_itself = extra_cost(row->self) > least;
		row->rank = extra_cost(row->matters_itself ? row->self : row->children);
		if (MAX(fabs(extra_cost(row->self)), fabs(extra_cost(row->children))) >= least)
			table->rows.items[kept++] = *row;
	}
	table->rows.count = kept;
	vec_sort(&table->rows, compare_rows);
}

struct error *contrast_make(const struct report *report, const struct call_windows *windows,
			    double percent_limit, struct contrast *out)
{
	*out = (struct contrast){ .report = report,
				  .slow_calls = windows->counts[SPEED_SLOW],
				  .other_calls = windows->counts[SPEED_OTHER] };
	vec_for_each(table, &report->tables) {
		if (!table->rows.count)
			continue;
		TRY_ALLOC(vec_push(&out->tables,
				   (struct contrast_table){ .event = table->first_event }));
		TRY(join_rows(out, table, &vec_last(&out->tables)));
		rank_rows(&vec_last(&out->tables), percent_limit);
	}
	return NULL;
}

void contrast_release(struct contrast *contrast)
{
	vec_for_each(table, &contrast->tables)
		vec_release(&table->rows);
	vec_release(&contrast->tables);
}
