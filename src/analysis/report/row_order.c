#include "analysis/report/row_order.h"

#include "analysis/report/rows.h"

struct row_ordering {
	const struct report *report;
	size_t events;
	size_t first_key, end_key; /* those that break ties */
	const struct report_table *table;
};

/* The events in the order in which they decide. */
static size_t event_in_turn(const struct row_ordering *ordering, size_t turn)
{
	uint64_t first = ordering->report->query->sorting_event;

	return first >= ordering->events || turn > first ? turn : turn ? turn - 1 : first;
}

static int compare_weights(const struct weight *a, const struct weight *b,
			   const struct row_ordering *ordering)
{
	for (size_t turn = 0; turn < ordering->events; turn++) {
		size_t i = event_in_turn(ordering, turn);

		if (a[i].period != b[i].period)
			return COMPARE(b[i].period, a[i].period);
	}
	return 0;
}

static int by_cells(const void *a, const void *b, void *context)
{
	const struct row_ordering *ordering = context;
	int order = 0;

	for (size_t key = ordering->first_key; !order && key < ordering->end_key; key++)
		order = cell_compare(report_cell(ordering->report, a, key),
				     report_cell(ordering->report, b, key));
	return order;
}

/* Of two rows with the same share, the caller comes before its callee. */
static int64_t chain_order(const struct report *report, const struct report_row *row)
{
	return report->query->graph.callers_first ? row->longest_chain
						  : -(int64_t)row->longest_chain;
}

static int heaviest_first(const void *first, const void *second, void *context)
{
	const struct row_ordering *ordering = context;
	const struct report_row *a = first, *b = second;
	int order = compare_weights(a->children, b->children, ordering);

	if (!order)
		order = COMPARE(chain_order(ordering->report, b), chain_order(ordering->report, a));
	if (!order)
		order = compare_weights(a->self, b->self, ordering);
	return order ? order : by_cells(a, b, context);
}

static int by_key(const struct report *report, size_t key, const struct report_row *a,
		  const struct report_row *b)
{
	const struct cell *of_a = report_cell(report, a, key), *of_b = report_cell(report, b, key);

	if (report->query->keys.of[key].subject == OF_SAMPLE && of_a->number != of_b->number)
		return COMPARE(of_a->number, of_b->number);
	return cell_compare(of_a, of_b);
}

static uint64_t amount_of(const struct row_ordering *ordering, const struct report_row *row,
			  enum report_figure figure, size_t event)
{
	struct weight weight =
		report_figure_of(ordering->report, ordering->table, row, figure, event);

	return figure_amount(figure, &weight);
}

static int by_column(const struct row_ordering *ordering, struct report_column column,
		     const struct report_row *a, const struct report_row *b)
{
	if (column.is_key)
		return by_key(ordering->report, column.number, a, b);
	for (size_t turn = 0; turn < ordering->events; turn++) {
		size_t i = event_in_turn(ordering, turn);
		uint64_t of_a = amount_of(ordering, a, column.number, i),
			 of_b = amount_of(ordering, b, column.number, i);

		if (of_a != of_b)
			return COMPARE(of_b, of_a);
	}
	return 0;
}

static int as_asked(const void *a, const void *b, void *context)
{
	const struct row_ordering *ordering = context;
	const struct report_columns *asked = &ordering->report->query->order;
	int order = 0;

	for (size_t i = 0; !order && i < asked->count; i++)
		order = by_column(ordering, asked->of[i], a, b);
	return order ? order : heaviest_first(a, b, context);
}

struct branch_of_hierarchy {
	struct report_row row;
	struct report_row *members;
	size_t member_count;
};

/* `members` agree in the keys before `level`, and are sorted by all keys. */
static MUST_USE struct error *nest(struct report *report, struct report_table *table,
				   struct report_row *members, size_t count, unsigned level)
{
	struct row_ordering ordering = { .report = report,
					 .events = table->event_count,
					 .first_key = level,
					 .end_key = level + 1,
					 .table = table };
	AUTO_VEC(struct branch_of_hierarchy) branches = { 0 };
	size_t weights = row_weight_count(report->query) * table->event_count;
	bool innermost = level + 1 == report->query->keys.count;

	for (struct report_row *member = members; member < members + count; member++) {
		if (member == members || by_cells(member, member - 1, &ordering)) {

			struct report_row row = { .context = member->context,
						  .code = member->code,
						  .level = (uint16_t)level,
						  .graph = innermost ? member->graph : NULL };

			TRY_ALLOC(row_begin(report, table->event_count, &row) &&
				  vec_push(&branches, (struct branch_of_hierarchy){
							      .row = row, .members = member }));
		}
		vec_last(&branches).member_count++;
		for (size_t i = 0; i < weights; i++)
			weight_add(&vec_last(&branches).row.self[i], member->self[i]);
		TRY_ALLOC(histograms_merge(&report->histograms,
					   vec_last(&branches).row.first_histogram,
					   &report->histograms, member->first_histogram,
					   table->event_count * report->query->accumulator_count));
	}
	if (branches.count)
		qsort_r(branches.items, branches.count, sizeof(*branches.items), heaviest_first,
			&ordering);
	vec_for_each(branch, &branches) {
		TRY_ALLOC(vec_push(&table->rows, branch->row));
		if (!innermost)
			TRY(nest(report, table, branch->members, branch->member_count, level + 1));
	}
	return NULL;
}

/* Enough of a row to settle most comparisons without touching it. */
struct sort_entry {
	uint64_t children, self;
	int64_t chain;
	struct {
		const struct cell *cell;
		uint64_t rank;
	} keys[3];
	const struct report_row *row;
};

static int entries_heaviest_first(const void *first, const void *second, void *ordering)
{
	const struct sort_entry *a = first, *b = second;

	if (a->children != b->children)
		return COMPARE(b->children, a->children);
	if (a->chain != b->chain)
		return COMPARE(b->chain, a->chain);
	if (a->self != b->self)
		return COMPARE(b->self, a->self);
	for (size_t key = 0; key < COUNT_OF(a->keys); key++)
		if (a->keys[key].cell != b->keys[key].cell)
			return a->keys[key].rank != b->keys[key].rank
				       ? COMPARE(a->keys[key].rank, b->keys[key].rank)
				       : cell_compare(a->keys[key].cell, b->keys[key].cell);
	return by_cells(a->row, b->row, ordering);
}

/* The order of heaviest_first, for one event. */
static MUST_USE struct error *sort_quickly(struct report_table *table,
					   struct row_ordering *ordering)
{
	const struct report *report = ordering->report;
	size_t count = table->rows.count;
	AUTO_FREE struct sort_entry *entries = calloc(count, sizeof(*entries));
	AUTO_FREE struct report_row *sorted = reallocarray(NULL, count, sizeof(*sorted));

	TRY_ALLOC(entries && sorted);
	for (size_t i = 0; i < count; i++) {
		const struct report_row *row = &table->rows.items[i];

		report_look_ahead(report, table, row);
		entries[i] = (struct sort_entry){ .children = row->children->period,
						  .self = row->self->period,
						  .chain = chain_order(report, row),
						  .row = row };
		for (size_t key = 0; key < MIN(ordering->end_key, COUNT_OF(entries->keys)); key++) {
			entries[i].keys[key].cell = report_cell(report, row, key);
			entries[i].keys[key].rank = cell_rank(entries[i].keys[key].cell);
		}
	}
	qsort_r(entries, count, sizeof(*entries), entries_heaviest_first, ordering);
	for (size_t i = 0; i < count; i++)
		sorted[i] = *entries[i].row;
	memcpy(table->rows.items, sorted, count * sizeof(*sorted));
	return NULL;
}

struct error *table_sort(struct report *report, struct report_table *table)
{
	struct row_ordering ordering = { .report = report,
					 .events = table->event_count,
					 .first_key = 0,
					 .end_key = report->query->keys.count,
					 .table = table };
	size_t count = table->rows.count;

	if (!count)
		return NULL;
	if (table->event_count == 1 && !report->query->hierarchy && !report->query->order.count)
		return sort_quickly(table, &ordering);
	qsort_r(table->rows.items, count, sizeof(struct report_row),
		report->query->hierarchy ? by_cells : as_asked, &ordering);
	if (!report->query->hierarchy)
		return NULL;

	AUTO_FREE struct report_row *members = TAKE(table->rows.items);
	table->rows.count = table->rows.capacity = 0;
	return nest(report, table, members, count, 0);
}
