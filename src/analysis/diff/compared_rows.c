/* Sums the rows of all recordings into those of the tables, by their matched names. */
#include "analysis/diff/diff_rows.h"
#include "analysis/profile/stable_names.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/text.h"
#include "object/common/demangle.h"

enum { WANTED_COMM = 1, WANTED_DSO = 2, WANTED_FUNCTION = 4 };

/* Rows of all tables, by their cells. */
struct row_index {
	MAP(size_t) positions; /* in the table's own list */
};

struct joiner {
	struct comparison *comparison;
	struct textset *texts;
	const struct counterpart *counterparts;
	uint8_t *wanted; /* by text */
	uint32_t unknown; /* the text */
	MAP(const struct cell *) cells;
	struct row_index rows, commands;
};

static void joiner_release(struct joiner *joiner)
{
	free(joiner->wanted);
	map_release(&joiner->cells);
	map_release(&joiner->rows.positions);
	map_release(&joiner->commands.positions);
}

/* The baseline's name for a DSO or a command. Any other text stands for itself. */
static uint32_t matched_text(const struct joiner *joiner, enum key_aspect aspect, uint32_t text)
{
	if (aspect == KEY_DSO)
		return joiner->counterparts[text].as_dso;
	return aspect == KEY_COMM ? joiner->counterparts[text].as_comm : text;
}

static MUST_USE struct error *mark_wanted(struct joiner *joiner, const struct textset *names,
					  enum key_aspect aspect, uint8_t kind)
{
	vec_for_each(entry, &names->texts) {
		AUTO_FREE char *readable = kind == WANTED_FUNCTION ? demangle(entry->text) : NULL;
		const char *const spellings[] = { entry->text, readable ? readable : entry->text };

		for (size_t i = 0; i < COUNT_OF(spellings); i++) {
			SCOPED(buffer) name = { 0 };
			const char *given =
				aspect == KEY_DSO ? text_basename(spellings[i]) : spellings[i];
			const char *stable = diff_stable_name(aspect, given, &name);
			TRY_ALLOC(!name.failed);

			uint32_t text = textset_find(joiner->texts, stable, name.size);
			if (text != KEY_NONE)
				joiner->wanted[matched_text(joiner, aspect, text)] |= kind;
		}
	}
	return NULL;
}

static bool passes(const struct joiner *joiner, const struct textset *names, uint32_t text,
		   uint8_t kind)
{
	return !names->texts.count || (text != KEY_NONE && joiner->wanted[text] & kind);
}

/* Its number in joiner->cells; KEY_NONE without memory. */
static uint32_t shared_cell(struct joiner *joiner, struct diff_cell held)
{
	uint64_t key[] = { pack_pair(held.text, held.dso), (uint64_t)held.level };
	uint32_t number = keyset_find(&joiner->cells.keys, key, COUNT_OF(key));

	if (number != KEY_NONE)
		return number;

	struct cell *cell = arena_new(&joiner->comparison->arena, struct cell);
	if (!cell || !map_put(&joiner->cells, key, cell))
		return KEY_NONE;
	*cell = (struct cell){ .text = textset_text(joiner->texts, held.text),
			       .length = joiner->texts->texts.items[held.text].length,
			       .dso = "",
			       .level = held.level };
	if (held.dso != KEY_NONE) {
		cell->dso = textset_text(joiner->texts, held.dso);
		cell->is_address = true;
		cell->number = strtoull(cell->text, NULL, 16);
	}
	return (uint32_t)joiner->cells.count - 1;
}

/* An address in one build says nothing about the same address in another. */
static struct diff_cell matched_cell(const struct joiner *joiner, const struct sort_key *key,
				     struct diff_cell cell)
{
	const struct counterpart *counterparts = joiner->counterparts;

	cell.text = matched_text(joiner, key->aspect, cell.text);
	if (cell.dso == KEY_NONE)
		return cell;
	cell.dso = counterparts[cell.dso].as_dso;
	if (key->subject == OF_CODE && !counterparts[cell.dso].one_build)
		cell.text = joiner->unknown;
	return cell;
}

static struct cost_change *new_changes(struct comparison *comparison)
{
	return arena_array(&comparison->arena, comparison->side_count, sizeof(struct cost_change));
}

/* `words` are the table and whether the row is selected, then `count` cells. */
static MUST_USE struct error *add_to_row(struct joiner *joiner, struct row_index *index,
					 struct compared_rows *rows, const uint64_t *words,
					 size_t count, const struct diff_row *held)
{
	bool is_new;
	size_t *position = map_add_words(&index->positions, words, 1 + count, &is_new);

	TRY_ALLOC(position);
	if (is_new) {
		struct compared_row row = {
			.cells = arena_array(&joiner->comparison->arena, count,
					     sizeof(const struct cell *)),
			.changes = new_changes(joiner->comparison),
			.selected = words[0] & 1,
		};

		TRY_ALLOC(row.cells && row.changes);
		for (size_t i = 0; i < count; i++) {
			TRY_ALLOC(words[1 + i] != KEY_NONE);
			row.cells[i] = joiner->cells.items[words[1 + i]];
		}
		*position = rows->list.count;
		TRY_ALLOC(vec_push(&rows->list, row));
	}
	TRY_ALLOC(run_costs_add(&rows->list.items[*position].runs, &joiner->comparison->arena,
				held->run, held->weight));
	return NULL;
}

static MUST_USE struct error *join_row(struct joiner *joiner, const struct diff_row *held)
{
	struct comparison *comparison = joiner->comparison;
	const struct diff_cell *cells = &comparison->diff_rows->cells.items[held->first_cell];
	const struct comparison_query *query = comparison->query;
	const struct compared_file *file = &comparison->files.items[held->file];
	uint32_t number = file->events[held->event].table,
		 comm = joiner->counterparts[held->comm].as_comm;

	if (number == KEY_NONE)
		return NULL;

	struct compared_table *table = &comparison->tables.items[number];
	bool of_command = passes(joiner, &query->comms, comm, WANTED_COMM);
	bool selected =
		of_command &&
		passes(joiner, &query->dsos, joiner->counterparts[held->dso].as_dso, WANTED_DSO) &&
		(passes(joiner, &query->symbols, held->function, WANTED_FUNCTION) ||
		 (held->overload.linkage_name &&
		  passes(joiner, &query->symbols, held->overload.text, WANTED_FUNCTION)));
	if (selected || !query->relative)
		table->wholes[file->side] += (double)held->weight.period;
	if (!of_command)
		return NULL;

	/* The command's other functions are kept: they show how fast the machine was. */
	uint64_t words[1 + MAX_KEYS] = { pack_pair(number, selected) };
	for (size_t key = 0; key < comparison->key_count; key++)
		words[1 + key] = shared_cell(
			joiner, matched_cell(joiner, &comparison->keys[key], cells[key]));
	TRY(add_to_row(joiner, &joiner->rows, &table->rows, words, comparison->key_count, held));
	if (!selected)
		return NULL;
	TRY_ALLOC(run_costs_add(&table->total.runs, &comparison->arena, held->run, held->weight));
	words[1] = shared_cell(joiner, (struct diff_cell){ .text = comm, .dso = KEY_NONE });
	return add_to_row(joiner, &joiner->commands, &table->commands, words, 1, held);
}

static MUST_USE struct error *prepare_tables(struct comparison *comparison)
{
	vec_for_each(table, &comparison->tables) {
		table->wholes =
			arena_array(&comparison->arena, comparison->side_count, sizeof(double));
		table->total.changes = new_changes(comparison);
		TRY_ALLOC(table->wholes && table->total.changes);
	}
	vec_for_each(file, &comparison->files)
		for (size_t i = 0; i < file->event_count; i++)
			if (file->events[i].table != KEY_NONE && !comparison->query->relative)
				comparison->tables.items[file->events[i].table]
					.wholes[file->side] += (double)file->events[i].unlisted;
	return NULL;
}

struct error *join_rows(struct comparison *comparison, const struct counterpart *counterparts)
{
	static const char unknown[] = "[unknown]";
	const struct comparison_query *query = comparison->query;
	struct diff_rows *diff_rows = comparison->diff_rows;
	SCOPED(joiner)
	joiner = { .comparison = comparison,
		   .texts = &diff_rows->texts,
		   .counterparts = counterparts };

	joiner.wanted = calloc(diff_rows->texts.texts.count + 1, 1);
	TRY_ALLOC(joiner.wanted);
	TRY(mark_wanted(&joiner, &query->comms, KEY_COMM, WANTED_COMM));
	TRY(mark_wanted(&joiner, &query->dsos, KEY_DSO, WANTED_DSO));
	TRY(mark_wanted(&joiner, &query->symbols, KEY_SYMBOL, WANTED_FUNCTION));
	joiner.unknown = textset_add(joiner.texts, unknown, strlen(unknown));
	TRY_ALLOC(joiner.unknown != KEY_NONE);
	TRY(prepare_tables(comparison));
	/* run_costs_add wants the runs in order. */
	TRY_ALLOC(sort_by_first_word(diff_rows->rows.items, diff_rows->rows.count,
				     sizeof(struct diff_row)));
	vec_for_each(row, &diff_rows->rows)
		TRY(join_row(&joiner, row));
	vec_for_each(table, &comparison->tables)
		for (size_t side = 0; side < comparison->side_count; side++)
			table->wholes[side] /= (double)comparison->sides[side].count;
	return NULL;
}
