#include "analysis/report/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/report/call_graphs.h"
#include "analysis/report/row_order.h"

static MUST_USE struct error *make_tables(struct report *report, struct row_sums *rows)
{
	const struct recording *recording = report->recording;

	rows->table_of_event = calloc(recording->events.count, sizeof(*rows->table_of_event));
	TRY_ALLOC(rows->table_of_event);
	for (uint32_t event = 0; event < recording->events.count; event++) {
		if (!event || query_table_of(report->query, recording, event) == event)
			TRY_ALLOC(vec_push(&report->tables,
					   (struct report_table){ .first_event = event }));
		vec_last(&report->tables).event_count++;
		rows->table_of_event[event] = (uint32_t)report->tables.count - 1;
	}
	return NULL;
}

static MUST_USE struct error *fill_tables(const struct row_sums *rows)
{
	struct report *report = rows->report;

	TRY_ALLOC(report->tables.count > 1 ||
		  vec_reserve(&report->tables.items->rows, rows->list.count));
	vec_for_each(row, &rows->list)
		TRY_ALLOC(vec_push(&rows_table(rows, row->context)->rows, *row));
	vec_for_each(table, &report->tables)
		TRY(table_sort(report, table));
	return NULL;
}

/* Neither can be divided, but they do not need each other. */
static MUST_USE struct error *sort_or_gather(void *rows, size_t item, unsigned worker)
{
	(void)worker;
	return item ? call_graphs_gather(rows) : fill_tables(rows);
}

static MUST_USE struct error *tabulate(struct pipeline *pipeline, struct report *out)
{

	SCOPED(row_sums) rows = { .report = out };

	SCOPED(progress_stage)
	stage = progress_enter(pipeline_options(pipeline)->progress, "summing rows");
	TRY(make_tables(out, &rows));
	TRY(rows_sum(&rows));
	TRY(call_graphs_plan(&rows, pipeline_pool(pipeline)));
	TRY(pool_run(pipeline_pool(pipeline), 2, sort_or_gather, &rows));
	return call_graphs_build(out, pipeline_pool(pipeline));
}

struct error *report_make(struct pipeline *pipeline, const struct query *query, struct notes *notes,
			  struct report *out)
{
	*out = (struct report){ .query = query, .recording = pipeline_recording(pipeline) };
	TRY(named_profile_make(pipeline, query, notes, &out->named));
	return tabulate(pipeline, out);
}

static MUST_USE struct error *narrow_contexts(const struct named_profile *all,
					      const struct sort_keys *all_keys,
					      uint32_t *context_of, struct report *out)
{
	const struct sort_keys *keys = &out->query->keys;
	size_t word_in_all[1 + MAX_KEYS] = { 0 }, count = out->named.context_words;

	assert(!keys->code_count || keys->code_count == all_keys->code_count);
	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++)
		if (key->subject != OF_CODE)
			word_in_all[key->word] = sort_keys_find(all_keys, key->name)->word;
	for (uint32_t i = 0; i < all->contexts.count; i++) {
		uint64_t words[1 + MAX_KEYS];

		if (context_of[i] == KEY_NONE)
			continue;
		for (size_t word = 0; word < count; word++)
			words[word] = keyset_key(&all->contexts, i,
						 all->context_words)[word_in_all[word]];
		context_of[i] = keyset_add(&out->named.contexts, words, count);
		TRY_ALLOC(context_of[i] != KEY_NONE);
	}
	return NULL;
}

static MUST_USE struct error *narrow_tallies(const struct named_profile *all,
					     const uint32_t *context_of, struct report *out)
{
	struct named_profile *named = &out->named;
	size_t events = out->recording->events.count;

	named->totals = calloc(events, sizeof(*named->totals));
	TRY_ALLOC(named->totals && vec_reserve(&named->tallies, all->tallies.count));
	for (size_t event = 0; event < events && all->totals; event++)
		named->totals[event] = (struct event_totals){ .all = all->totals[event].all,
							      .stats = all->totals[event].stats };
	vec_for_each(each, &all->tallies) {
		struct named_tally tally = *each;

		tally.context = context_of[tally.context];
		if (tally.context == KEY_NONE)
			continue;
		tally.code = out->query->keys.code_count ? tally.code : 0;
		named->tallies.items[named->tallies.count++] = tally;
		weight_add(&named->totals[tally.event].selected, tally.weight);
	}
	return NULL;
}

struct error *report_narrow(struct pipeline *pipeline, const struct named_profile *all,
			    const struct sort_keys *all_keys, const struct query *query,
			    uint32_t *context_of, struct report *out)
{
	AUTO_FREE uint32_t *every =
		context_of ? NULL : calloc(all->contexts.count + 1, sizeof(*every));

	*out = (struct report){
		.query = query,
		.recording = pipeline_recording(pipeline),
		.named = { .cells = all->cells,
			   .codes = all->codes,
			   .frames = all->frames,
			   .nodes = all->nodes,
			   .histograms = all->histograms,
			   .context_words = context_words_of(&query->keys),
			   .code_words = all->code_words,
			   .borrows = true },
	};
	TRY_ALLOC(context_of || every);
	TRY(narrow_contexts(all, all_keys, context_of ?: every, out));
	TRY(narrow_tallies(all, context_of ?: every, out));
	return tabulate(pipeline, out);
}

static uint64_t samples_in(const struct report_row *row, const struct weight *of_events)
{
	uint64_t samples = 0;

	for (ptrdiff_t i = 0; i < row->children - row->self; i++)
		samples += of_events[i].samples;
	return samples;
}

const struct cell *report_shown_cell(const struct report *report, const struct report_row *row,
				     size_t key, struct summed_cell *room)
{
	const struct cell *cell = report_cell(report, row, key);

	if (LIKELY(!report->query->keys.of[key].summed))
		return cell;
	room->cell = *cell;
	room->cell.text = room->text;
	room->cell.length = (size_t)snprintf(room->text, sizeof(room->text), "%" PRIu64,
					     ~cell->number * samples_in(row, row->self));
	return &room->cell;
}

struct weight report_figure_of(const struct report *report, const struct report_table *table,
			       const struct report_row *row, enum report_figure figure,
			       size_t event)
{
	if (figure >= FIGURE_KERNEL)
		return *row_weight(table, row, place_of_mode(figure), event);
	if (figure_is_accumulated(figure)) {
		const struct histogram *sum =
			row_histogram(report, row, event, report->query->accumulator_of[figure]);

		return (struct weight){ sum->total, figure_is_of_access(figure)
							    ? sum->count
							    : row->self[event].samples };
	}
	if (figure_is_second(report->query, figure))
		return figure_has_children(figure)
			       ? (struct weight){ row_histogram(report, row, event, 0)->total,
						  row->children[event].samples }
			       : *row_weight(table, row, PLACE_SECOND_SELF, event);
	if (!figure_is_of_waits(figure))
		return (figure_has_children(figure) ? row->children : row->self)[event];

	const struct histogram *parts = row_histogram(report, row, event, WAITS_IN_PARTS),
			       *whole = row_histogram(report, row, event, WAITS_WHOLE);
	/* Waits count whole in a row that has all their parts. */
	const struct histogram *waits = whole->total == parts->total ? whole : parts;
	uint64_t length = figure == FIGURE_WAIT_MEDIAN ? histogram_percentile(waits, 50)
			  : figure == FIGURE_WAIT_P99  ? histogram_percentile(waits, 99)
						       : waits->most;
	return (struct weight){ length, waits->count };
}

bool report_has_figure(const struct report *report, const struct report_table *table,
		       enum report_figure figure)
{
	if (!figure_is_of_access(figure))
		return true;
	vec_for_each(row, &table->rows)
		for (size_t event = 0; event < table->event_count; event++)
			if (report_figure_of(report, table, row, figure, event).samples)
				return true;
	return false;
}

void report_look_ahead(const struct report *report, const struct report_table *table,
		       const struct report_row *row)
{
	enum { STAGE = 4 };
	const struct named_profile *named = &report->named;

	if (table->rows.items + table->rows.count - row <= 3 * STAGE)
		return;
	__builtin_prefetch(row[3 * STAGE].self);
	__builtin_prefetch(keyset_key(&named->codes, row[3 * STAGE].code, named->code_words));
	for (size_t key = 0; key < report->query->keys.count; key++) {
		__builtin_prefetch(report_cell(report, row + 2 * STAGE, key));
		__builtin_prefetch(report_cell(report, row + STAGE, key)->text);
	}
}

struct confidence_interval report_interval(const struct report *report, uint32_t event,
					   struct weight part, struct weight whole)
{
	const struct event_stats *stats = &report->named.totals[event].stats;
	const struct recorded_event *recorded = &report->recording->events.items[event];
	double squares = (double)(stats->squares -
				  (report->query->relative ? stats->unselected_squares : 0)) *
			 percent_of(whole.period, report_total(report, event).period) / 100;

	/* A sample's branches come together, so they weigh as one in the squares. */
	if (report->query->measure == MEASURE_BRANCHES)
		whole.samples = whole.period;
	/* Timed samples are measured. Only the clock's samples are left to chance. */
	if (recorded->timed) {
		part.samples = part.period / recorded->grain;
		whole.samples = MAX(whole.period / recorded->grain, 1);
		squares = 0;
	}

	struct confidence_interval interval = share_interval(part, whole, squares);
	return (struct confidence_interval){ 100 * interval.low, 100 * interval.high };
}

static bool has_wanted_symbol(const struct report *report, const struct report_row *row)
{
	const struct sort_keys *keys = &report->query->keys;
	const struct cell *cell =
		report_cell(report, row, (size_t)(sort_keys_find(keys, "symbol") - keys->of));

	return !cell->is_address && strstr(cell_name(cell), report->query->part_of_symbol);
}

bool report_shows(const struct report *report, const struct report_table *table,
		  const struct report_row *row)
{
	const struct query *query = report->query;

	if (query->least_samples && samples_in(row, row->children) < query->least_samples)
		return false;
	if (query->part_of_symbol && !has_wanted_symbol(report, row))
		return false;
	for (size_t key = 0; query->only_named_branches && key < query->keys.count; key++)
		if (key_is_of_branch(&query->keys.of[key]) &&
		    (!query->hierarchy || key <= row->level) &&
		    report_cell(report, row, key)->is_address)
			return false;
	for (uint32_t i = 0; i < table->event_count; i++)
		if (percent_of(row->children[i].period,
			       report_total(report, table->first_event + i).period) >=
		    report->query->percent_limit)
			return true;
	return false;
}

void report_release(struct report *report)
{
	vec_for_each(table, &report->tables)
		vec_release(&table->rows);
	vec_release(&report->tables);
	named_profile_release(&report->named);
	call_graphs_free(report->graphs);
	histograms_release(&report->histograms);
	arena_release(&report->arena);
}
