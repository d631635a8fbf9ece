#include "analysis/report/rows.h"

#include "base/sort.h"

struct report_table *rows_table(const struct row_sums *rows, uint32_t context)
{
	const struct named_profile *named = &rows->report->named;

	return &rows->report->tables.items[rows->table_of_event[*keyset_key(
		&named->contexts, context, named->context_words)]];
}

bool row_begin(struct report *report, size_t events, struct report_row *row)
{
	size_t first = report->histograms.of.count,
	       count = events * report->query->accumulator_count;

	row->self = arena_array(&report->arena, row_weight_count(report->query) * events,
				sizeof(*row->self));
	if (!row->self)
		return false;
	row->children = row->self + events;
	row->first_histogram = (uint32_t)first;
	return !count || histograms_extend(&report->histograms, first + count);
}

static uint32_t new_row(struct row_sums *rows, uint32_t context, uint32_t code)
{
	struct report_row row = { .context = context, .code = code };

	if (!row_begin(rows->report, rows_table(rows, context)->event_count, &row) ||
	    !vec_add(&rows->last_tally) || !vec_push(&rows->list, row))
		return KEY_NONE;
	return (uint32_t)rows->list.count - 1;
}

static bool keep_former(struct row_sums *rows, uint32_t code)
{
	uint64_t key = pack_pair(rows->of_code[code].context - 1, code);

	return map_find_or_put(&rows->former_rows, MAP_KEY(key), rows->of_code[code].row);
}

uint32_t rows_add(struct row_sums *rows, uint32_t context, uint32_t code)
{
	const uint32_t *former = NULL;

	if (rows->of_code[code].context) {
		if (!keep_former(rows, code))
			return KEY_NONE;
		former = map_find(&rows->former_rows, MAP_KEY(pack_pair(context, code)));
	}

	uint32_t row = former ? *former : new_row(rows, context, code);
	rows->of_code[code] = (struct remembered_row){ context + 1, row };
	return row;
}

/* The outer leaves of later stacks are the least likely to be in the cache. */
static void look_ahead(const struct row_sums *rows, size_t tally)
{
	enum { STAGE = 4 };
	const struct named_profile *named = &rows->report->named;

	if (named->tallies.count - tally <= 2 * STAGE)
		return;

	const struct named_tally *near = &named->tallies.items[tally + STAGE], *far = near + STAGE;
	__builtin_prefetch(&rows->of_code[far->code]);
	if (far->stack.outer != STACK_ROOT)
		__builtin_prefetch(keyset_key(&named->nodes, far->stack.outer - FIRST_NODE, 1));
	for (uint32_t stack = near->stack.outer, depth = 0; stack != STACK_ROOT && depth < 3;
	     depth++) {
		struct profile_node node = profile_node_at(&named->nodes, stack);

		__builtin_prefetch(keyset_key(&named->frames, node.frame, 1));
		stack = node.caller;
	}
}

bool rows_walk(struct row_sums *rows, size_t tally)
{
	const struct named_profile *named = &rows->report->named;

	look_ahead(rows, tally);
	rows->frames.count = 0;
	if (!vec_reserve(&rows->frames, MAX_GRAPH_DEPTH))
		return false;

	struct named_frame *frames = rows->frames.items;
	size_t count = named_list_frames(named, named->tallies.items[tally].stack, frames,
					 MAX_GRAPH_DEPTH);
	for (size_t i = 0; rows->report->query->graph.callers_first && i < count / 2; i++) {
		struct named_frame leafward = frames[i];

		frames[i] = frames[count - 1 - i];
		frames[count - 1 - i] = leafward;
	}
	rows->frames.count = count;
	return true;
}

/* To a row that stands for the tally's code, or for one of its callers. False without memory. */
static inline bool add_below(struct report *report, const struct report_row *row, size_t column,
			     const struct named_tally *tally)
{
	size_t each = report->query->accumulator_count;

	weight_add(&row->children[column], tally->weight);
	return !each || histograms_merge(&report->histograms, row->first_histogram + column * each,
					 &report->named.histograms, tally->number * each, each);
}

static MUST_USE struct error *add_children(struct row_sums *rows, size_t index, uint32_t own_row,
					   size_t column)
{
	const struct named_tally *tally = &rows->report->named.tallies.items[index];

	TRY_ALLOC(rows_walk(rows, index));
	for (size_t i = 0; i <= rows->frames.count; i++) {
		/* The sampled code comes first, and gets the whole chain. */
		uint32_t number =
			i ? rows_find(rows, tally->context, rows->frames.items[i - 1].code)
			  : own_row;

		TRY_ALLOC(number != KEY_NONE);
		if (!rows_first_meeting(rows, number, index))
			continue;

		struct report_row *row = &rows->list.items[number];
		TRY_ALLOC(add_below(rows->report, row, column, tally));
		row->longest_chain =
			MAX(row->longest_chain, (uint16_t)(rows->frames.count - (i ? i - 1 : 0)));
	}
	return NULL;
}

static MUST_USE struct error *sort_by_context(struct named_profile *named)
{
	struct keyed {
		uint64_t context;
		struct named_tally tally;
	};
	size_t count = named->tallies.count;

	if (named->contexts.count < 2)
		return NULL;

	AUTO_FREE struct keyed *keyed = reallocarray(NULL, count + 1, sizeof(*keyed));
	TRY_ALLOC(keyed);
	for (size_t i = 0; i < count; i++)
		keyed[i] =
			(struct keyed){ named->tallies.items[i].context, named->tallies.items[i] };
	TRY_ALLOC(sort_by_first_word(keyed, count, sizeof(*keyed)));
	for (size_t i = 0; i < count; i++)
		named->tallies.items[i] = keyed[i].tally;
	return NULL;
}

static void add_by_mode(const struct report_table *table, const struct report_row *row,
			const struct named_tally *tally, struct weight weight)
{
	enum report_figure figure = tally->mode == MODE_KERNEL	       ? FIGURE_KERNEL
				    : tally->mode == MODE_USER	       ? FIGURE_USER
				    : tally->mode == MODE_GUEST_KERNEL ? FIGURE_GUEST_KERNEL
				    : tally->mode == MODE_GUEST_USER   ? FIGURE_GUEST_USER
								       : FIGURES;

	if (figure != FIGURES)
		weight_add(row_weight(table, row, place_of_mode(figure),
				      tally->event - table->first_event),
			   weight);
}

/* To the places that only some queries have. */
static void add_further(struct report *report, const struct report_table *table,
			const struct report_row *row, const struct named_tally *tally)
{
	const struct query *query = report->query;
	struct weight second = tally->weight;

	if (query->two_measures) {
		second.period = report->named.histograms.of.items[tally->number].total;
		weight_add(row_weight(table, row, PLACE_SECOND_SELF,
				      tally->event - table->first_event),
			   second);
		report->named.totals[tally->event].second_selected += second.period;
	}
	if (query->by_mode)
		add_by_mode(table, row, tally,
			    query->measure == MEASURE_LATENCY ? second : tally->weight);
}

struct error *rows_sum(struct row_sums *rows)
{
	struct named_profile *named = &rows->report->named;
	bool children = rows->report->query->children;

	rows->of_code = calloc(named->codes.count + 1, sizeof(*rows->of_code));
	TRY_ALLOC(rows->of_code && vec_reserve(&rows->list, named->codes.count));
	if (children)
		TRY(sort_by_context(named));
	for (size_t i = 0; i < named->tallies.count; i++) {
		const struct named_tally *tally = &named->tallies.items[i];
		size_t column = tally->event - rows_table(rows, tally->context)->first_event;
		uint32_t row = rows_find(rows, tally->context, tally->code);

		TRY_ALLOC(row != KEY_NONE);
		weight_add(&rows->list.items[row].self[column], tally->weight);
		if (rows->report->query->by_mode || rows->report->query->two_measures)
			add_further(rows->report, rows_table(rows, tally->context),
				    &rows->list.items[row], tally);
		if (children)
			TRY(add_children(rows, i, row, column));
		else
			TRY_ALLOC(add_below(rows->report, &rows->list.items[row], column, tally));
	}
	return NULL;
}

void row_sums_release(struct row_sums *rows)
{
	map_release(&rows->former_rows);
	vec_release(&rows->list);
	vec_release(&rows->last_tally);
	free(rows->of_code);
	free(rows->table_of_event);
	vec_release(&rows->frames);
}
