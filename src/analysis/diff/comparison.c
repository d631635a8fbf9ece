#include "analysis/diff/comparison.h"

#include <math.h>

#include "analysis/diff/diff_rows.h"
#include "analysis/diff/elapsed.h"
#include "base/text.h"

#define FALSE_VERDICTS 0.05
#define DRIFT_WORTH_A_NOTE 0.05

static int earliest_first(const void *a, const void *b)
{
	return COMPARE(((const struct compared_file *)a)->first_time,
		       ((const struct compared_file *)b)->first_time);
}

/* Whether the two sides took turns on one machine, so that any drift met both alike. */
static MUST_USE struct error *find_turns(const struct comparison *comparison, size_t side,
					 bool *out)
{
	enum { FEWEST_TURNS = 3 };
	AUTO_VEC(struct compared_file) files = { 0 };
	size_t turns = 0;

	*out = false;
	vec_for_each(file, &comparison->files)
		TRY_ALLOC((file->side && file->side != side) || vec_push(&files, *file));
	vec_sort(&files, earliest_first);
	vec_for_each(file, &files) {
		if (!file->last_time || !file->host || !text_equal(file->host, files.items->host) ||
		    (file > files.items && file->first_time <= file[-1].last_time))
			return NULL;
		turns += file > files.items && file->side != file[-1].side;
	}
	*out = turns >=
	       MAX(FEWEST_TURNS, MIN(comparison->sides[0].count, comparison->sides[side].count));
	return NULL;
}

static struct cost_row cost_row_of(const struct compared_row *row, size_t side)
{
	return (struct cost_row){ .runs = row->runs,
				  .change = &row->changes[side],
				  .wanted = row->selected };
}

static MUST_USE struct error *judge_side(struct comparison *comparison,
					 struct compared_table *table, size_t side,
					 struct notes *notes)
{
	AUTO_VEC(struct cost_row) judged = { 0 };
	struct cost_test test = {
		.before = comparison->sides[0],
		.after = comparison->sides[side],
		.chance = FALSE_VERDICTS /
			  (double)(comparison->tables.count * (comparison->side_count - 1)),
		.may_drift =
			!comparison->alternates[side] && !event_counts_work(&table->event->attr),
		.period = (double)table->event->grain,
	};
	double drift;

	TRY_ALLOC(vec_reserve(&judged, table->rows.list.count + 1));
	vec_for_each(row, &table->rows.list)
		TRY_ALLOC(vec_push(&judged, cost_row_of(row, side)));
	TRY(judge_changes(&test, judged.items, judged.count, cost_row_of(&table->total, side),
			  &drift));
	vec_for_each(command, &table->commands.list)
		command->changes[side] = change_measure(&test, command->runs);
	if (comparison->computation == COMPUTE_COST && fabs(drift - 1) >= DRIFT_WORTH_A_NOTE)
		notes_add(
			notes,
			"most rows of %s moved the same way, typically by %+.0f%%, as on a machine whose load has changed\n"
			"The intervals allow for that. To rule it out, record the two sides in turns, and compare with --vs.",
			table->event->name, 100 * (drift - 1));
	return NULL;
}

double row_figure(const struct comparison *comparison, const struct compared_table *table,
		  const struct compared_row *row, size_t side)
{
	const double *weights = comparison->query->weights;
	double before = row_cost(row, 0), after = row_cost(row, side);

	switch (comparison->computation) {
	case COMPUTE_RATIO:
		return before > 0 ? after / before : NAN;
	case COMPUTE_WDIFF:
		return before > 0 ? after * weights[1] - before * weights[0] : NAN;
	case COMPUTE_COST:
		return after - before;
	default:
		return row_percent(table, row, side) - row_percent(table, row, 0);
	}
}

static void rank_row(const struct comparison *comparison, const struct compared_table *table,
		     struct compared_row *row)
{
	size_t side = comparison->query->order;
	const struct cost_change *change = &row->changes[side];

	if (!side) {
		row->standing = row_cost(row, 0) > 0;
		row->rank = row_cost(row, !row->standing);
	} else if (comparison->computation == COMPUTE_COST) {
		row->standing = change_standing(change);
		row->rank = change_rank(change);
	} else {
		double figure = row_figure(comparison, table, row, side);

		/* As in perf: rows with a figure, then N/A, then those that the side lacks. */
		row->standing = !(change->after > 0) ? 0 : isnan(figure) ? 1 : 2;
		if (comparison->computation == COMPUTE_DELTA_ABS)
			figure = fabs(figure);
		row->rank = row->standing == 2 ? figure : row_cost(row, row->standing ? side : 0);
	}
}

static int by_rank(const void *first, const void *second, void *key_count)
{
	const struct compared_row *a = first, *b = second;
	int order = COMPARE(b->standing, a->standing);

	if (!order)
		order = COMPARE(b->rank, a->rank);
	for (size_t key = 0; !order && key < *(size_t *)key_count; key++)
		order = cell_compare(a->cells[key], b->cells[key]);
	return order;
}

static void sort_rows(struct compared_rows *rows, size_t key_count)
{
	if (rows->list.count)
		qsort_r(rows->list.items, rows->list.count, sizeof(*rows->list.items), by_rank,
			&key_count);
}

static bool is_shown(const struct comparison *comparison, const struct compared_table *table,
		     const struct compared_row *row)
{
	bool paired = false, large = false;

	for (size_t side = 0; side < comparison->side_count; side++) {
		paired |= side && row_cost(row, side) > 0 && row_cost(row, 0) > 0;
		large |= row_percent(table, row, side) >= comparison->query->percent_limit;
	}
	return row->selected && large && (paired || !comparison->query->baseline_only);
}

static void rank_table(const struct comparison *comparison, struct compared_table *table)
{
	size_t kept = 0;

	vec_for_each(row, &table->rows.list)
		if (is_shown(comparison, table, row)) {
			rank_row(comparison, table, row);
			table->rows.list.items[kept++] = *row;
		}
	table->rows.list.count = kept;
	sort_rows(&table->rows, comparison->key_count);
	vec_for_each(command, &table->commands.list)
		for (size_t side = 1; side < comparison->side_count; side++)
			command->rank = fmax(command->rank,
					     fabs(row_cost(command, side) - row_cost(command, 0)));
	sort_rows(&table->commands, 1);
}

static const struct sort_key *key_within_functions(const struct comparison *comparison)
{
	for (const struct sort_key *key = comparison->keys;
	     key < comparison->keys + comparison->key_count; key++)
		if (key->aspect == KEY_SYMBOL_OFFSET || key->aspect == KEY_SOURCE_LINE)
			return key;
	return NULL;
}

static void note_builds(const struct comparison *comparison, const struct counterpart *counterparts,
			struct notes *notes)
{
	enum { MOST_NAMED = 5 };
	const struct textset *texts = &comparison->diff_rows->texts;
	const struct sort_key *key = key_within_functions(comparison);
	SCOPED(buffer) names = { 0 };
	size_t count = 0;

	for (uint32_t text = 0; text < texts->texts.count; text++) {
		const char *name = textset_text(texts, text);

		if (!counterparts[text].several_builds)
			continue;
		if (text_starts(name, "[kernel.kallsyms]"))
			notes_add(notes, "the kernels are different builds");
		if (count++ < MOST_NAMED)
			buffer_printf(&names, "%s%s", names.size ? ", " : "", name);
	}
	if (key && count)
		notes_add(notes,
			  "the build-ids of %s%s differ, so the same %s may be other code\n"
			  "Compare recordings of one build, or whole functions with -s symbol.",
			  buffer_as_text(&names), count > MOST_NAMED ? " and more" : "",
			  key->aspect == KEY_SOURCE_LINE ? "line" : "offset");
}

bool comparison_has_rows(const struct comparison *comparison)
{
	vec_for_each(table, &comparison->tables)
		if (table->rows.list.count)
			return true;
	return false;
}

struct error *comparison_finish(struct comparison *comparison, struct notes *notes)
{
	struct counterpart *counterparts;

	comparison->computation = comparison->query->computation;
	TRY(match_events(comparison, notes));
	TRY(diff_rows_spell_overloads(comparison->diff_rows));
	TRY(counterparts_find(comparison, notes, &counterparts));
	note_builds(comparison, counterparts, notes);
	TRY(join_rows(comparison, counterparts));
	for (size_t side = 1; side < comparison->side_count; side++)
		TRY(find_turns(comparison, side, &comparison->alternates[side]));
	vec_for_each(table, &comparison->tables) {
		for (size_t side = 1; side < comparison->side_count; side++)
			TRY(judge_side(comparison, table, side, notes));
		rank_table(comparison, table);
	}
	TRY(elapsed_judge(comparison));
	if (!comparison_has_rows(comparison) && comparison->diff_rows->rows.count)
		notes_add(notes, "no row passes the filters");
	return NULL;
}

void comparison_release(struct comparison *comparison)
{
	vec_for_each(table, &comparison->tables) {
		vec_release(&table->rows.list);
		vec_release(&table->commands.list);
	}
	vec_release(&comparison->tables);
	vec_release(&comparison->files);
	if (comparison->diff_rows)
		diff_rows_release(comparison->diff_rows);
	arena_release(&comparison->arena);
}
