#include "analysis/diff/diff_rows.h"

#include "analysis/profile/stable_names.h"
#include "base/text.h"

/* Matching and filtering need these whatever the user sorts by. */
enum { OF_COMM, OF_DSO, OF_FUNCTION, OF_RUN, NEEDED_KEYS };

struct row_reader {
	struct comparison *comparison;
	struct query query;
	struct report report;
	size_t needed[NEEDED_KEYS]; /* places among the query's keys */
	struct command_runs runs;
	uint32_t *texts[MAX_KEYS]; /* by key and cell, plus one */
	struct keyset dsos;
	struct buffer scratch;
};

static void row_reader_release(struct row_reader *reader)
{
	report_release(&reader->report);
	query_release(&reader->query);
	for (size_t key = 0; key < MAX_KEYS; key++)
		free(reader->texts[key]);
	keyset_release(&reader->dsos);
	buffer_release(&reader->scratch);
}

void diff_rows_release(struct diff_rows *diff_rows)
{
	textset_release(&diff_rows->texts);
	vec_release(&diff_rows->rows);
	vec_release(&diff_rows->cells);
	vec_release(&diff_rows->builds);
	overloads_release(&diff_rows->overloads);
}

static MUST_USE struct error *keep_keys(struct comparison *comparison, const struct sort_keys *keys)
{
	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++) {
		struct sort_key *kept = &comparison->keys[key - keys->of];

		if (key_is_of_branch(key))
			return error_new(
				ERROR_USAGE,
				"the sort key %s is about branches, and diff compares samples",
				key->name);
		*kept = (struct sort_key){ .name = arena_text(&comparison->arena, key->name),
					   .header = arena_text(&comparison->arena, key->header),
					   .subject = key->subject,
					   .aspect = key->aspect };
		TRY_ALLOC(kept->name && kept->header);
	}
	comparison->key_count = keys->count;
	return NULL;
}

static MUST_USE struct error *choose_keys(struct row_reader *reader,
					  const struct recording *recording, struct notes *notes)
{
	static const char *const needed[NEEDED_KEYS] = { "comm", "dso", "symbol", "run" };
	const char *sort = reader->comparison->query->sort;
	struct sort_keys *keys = &reader->query.keys;

	if (!sort || *sort == '+')
		TRY(sort_keys_parse(keys, "dso,symbol", recording, notes));
	if (sort)
		TRY(sort_keys_parse(keys, sort + (*sort == '+'), recording, notes));
	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++)
		if (key->summed)
			return error_new(
				ERROR_USAGE,
				"the sort key %s is a sum, which differs from file to file\n"
				"Sort by local_%s.",
				key->name, key->name);
	if (!reader->comparison->files.count)
		TRY(keep_keys(reader->comparison, keys));
	if (keys->count != reader->comparison->key_count)
		return error_new(ERROR_USAGE, "the sort keys mean something else in %s",
				 recording->path);
	/* The key "run" varies from sample to sample, which is slow, so only --repeat gets it. */
	for (size_t i = 0; i < NEEDED_KEYS - !reader->runs.count; i++) {
		TRY(sort_keys_parse(keys, needed[i], recording, notes));
		while (!text_equal(keys->of[reader->needed[i]].name, needed[i]))
			reader->needed[i]++;
	}
	return NULL;
}

static MUST_USE struct error *read_runs(struct row_reader *reader,
					const struct recording *recording, struct notes *notes)
{
	struct comparison *comparison = reader->comparison;

	TRY(runs_read(recording, &comparison->arena, &reader->runs));
	if (!reader->runs.count && recording_has(recording, FEATURE_RUNS) &&
	    comparison->query->computation == COMPUTE_COST)
		return error_explain(
			error_new(ERROR_DAMAGED,
				  "%s was recorded with --repeat, but lists no whole run",
				  recording->path),
			"Its recorder was stopped early. Record again, or compare shares with -c delta-abs.");
	if (comparison->run_count + MAX(reader->runs.count, 1) > MAX_COMPARED_RUNS)
		return error_new(ERROR_LIMIT, "at most %d runs can be compared", MAX_COMPARED_RUNS);
	for (size_t i = 0; i < reader->runs.count; i++)
		if (reader->runs.items[i].status) {
			notes_add(notes,
				  "run %zu ended with status %u, so it may have done less work",
				  i + 1, reader->runs.items[i].status);
			break;
		}
	return NULL;
}

const char *diff_stable_name(enum key_aspect aspect, const char *text, struct buffer *out)
{
	out->size = 0;
	if (aspect == KEY_SYMBOL)
		stable_function_name(text, out);
	else if (aspect == KEY_DSO)
		stable_dso_name(text, out);
	else
		buffer_text(out, text);
	return buffer_as_text(out);
}

/* The number of its stable name. A lack of memory shows in reader->scratch.failed. */
static uint32_t hold_text(struct row_reader *reader, enum key_aspect aspect, const char *text)
{
	struct textset *texts = &reader->comparison->diff_rows->texts;
	struct buffer *name = &reader->scratch;
	const char *stable = diff_stable_name(aspect, text, name);
	uint32_t number = name->failed ? KEY_NONE : textset_add(texts, stable, name->size);

	name->failed |= number == KEY_NONE;
	return number;
}

static struct diff_cell hold_cell(struct row_reader *reader, const struct report_row *row,
				  size_t key)
{
	const struct cell *cell = report_cell(&reader->report, row, key);
	uint32_t *text = &reader->texts[key][cell - reader->report.named.cells.list.items];
	const char *linkage_name = cell->function ? cell->function->linkage_name : NULL;

	if (!*text)
		*text = 1 + hold_text(reader, reader->query.keys.of[key].aspect, cell_name(cell));
	return (struct diff_cell){
		.text = *text - 1,
		.dso = cell->is_address ? hold_text(reader, KEY_DSO, cell->dso) : KEY_NONE,
		.linkage_name = linkage_name ? 1 + hold_text(reader, KEY_SYMBOL, linkage_name) : 0,
		.level = cell->level
	};
}

static MUST_USE struct error *hold_row(struct row_reader *reader, uint32_t event,
				       const struct report_row *row)
{
	struct comparison *comparison = reader->comparison;
	struct diff_rows *diff_rows = comparison->diff_rows;
	uint64_t run = 1;

	if (reader->runs.count &&
	    !text_to_u64(report_cell(&reader->report, row, reader->needed[OF_RUN])->text, &run))
		return NULL;

	struct diff_cell function = hold_cell(reader, row, reader->needed[OF_FUNCTION]);
	struct diff_row held = {
		.file = (uint32_t)comparison->files.count,
		.event = event,
		.run = comparison->run_count + run - 1,
		.first_cell = diff_rows->cells.count,
		.comm = hold_cell(reader, row, reader->needed[OF_COMM]).text,
		.dso = hold_cell(reader, row, reader->needed[OF_DSO]).text,
		.function = function.dso == KEY_NONE ? function.text : KEY_NONE,
		.overload = function,
		.weight = *row->self,
	};
	TRY_ALLOC(vec_push(&diff_rows->rows, held) &&
		  keyset_add(&reader->dsos, &(uint64_t){ held.dso }, 1) != KEY_NONE);
	for (size_t key = 0; key < comparison->key_count; key++)
		TRY_ALLOC(vec_push(&diff_rows->cells, hold_cell(reader, row, key)));
	return NULL;
}

static MUST_USE struct error *hold_rows(struct row_reader *reader)
{
	const struct report *report = &reader->report;

	for (size_t key = 0; key < reader->query.keys.count; key++) {
		reader->texts[key] = calloc(report->named.cells.list.count + 1, sizeof(uint32_t));
		TRY_ALLOC(reader->texts[key]);
	}
	vec_for_each(table, &report->tables)
		vec_for_each(row, &table->rows)
			TRY(hold_row(reader, table->first_event, row));
	TRY_ALLOC(!reader->scratch.failed);
	return NULL;
}

static MUST_USE struct error *hold_builds(struct row_reader *reader, const struct dsos *dsos)
{
	struct diff_rows *diff_rows = reader->comparison->diff_rows;

	for (size_t i = 0; i < dsos_count(dsos); i++) {
		struct dso *dso = dsos_at(dsos, i);
		struct diff_build build = { hold_text(reader, KEY_DSO, dso_short_name(dso)),
					    KEY_NONE };
		struct build_id_record entry;

		if (keyset_find(&reader->dsos, &(uint64_t){ build.dso }, 1) == KEY_NONE)
			continue;
		if (dso_build_id(dso, &entry))
			build.build_id =
				hold_text(reader, KEY_COMM, build_id_spell(&entry.build_id).text);
		TRY_ALLOC(vec_push(&diff_rows->builds, build));
	}
	TRY_ALLOC(!reader->scratch.failed);
	return NULL;
}

static MUST_USE struct error *hold_file(struct row_reader *reader, const struct pipeline *pipeline,
					size_t side)
{
	struct comparison *comparison = reader->comparison;
	struct compared_file file;

	TRY(compared_file_describe(pipeline, reader->report.named.totals, &comparison->arena,
				   &file));
	file.has_samples = reader->dsos.count;
	file.side = side;
	TRY_ALLOC(vec_push(&comparison->files, file));
	if (side == comparison->side_count)
		comparison->sides[comparison->side_count++].first = comparison->run_count;
	comparison->sides[side].count += file.run_count;
	comparison->run_count += file.run_count;
	return NULL;
}

static MUST_USE struct error *spell_overload(struct diff_rows *diff_rows, struct diff_cell *cell)
{
	struct textset *texts = &diff_rows->texts;

	if (!cell->linkage_name)
		return NULL;

	AUTO_FREE char *signature =
		overloads_signature(&diff_rows->overloads, textset_text(texts, cell->text),
				    textset_text(texts, cell->linkage_name - 1));
	if (signature)
		cell->text = textset_add(texts, signature, strlen(signature));
	TRY_ALLOC(cell->text != KEY_NONE);
	return NULL;
}

struct error *diff_rows_spell_overloads(struct diff_rows *diff_rows)
{
	vec_for_each(cell, &diff_rows->cells)
		TRY(spell_overload(diff_rows, cell));
	vec_for_each(row, &diff_rows->rows)
		TRY(spell_overload(diff_rows, &row->overload));
	return NULL;
}

struct error *comparison_add(struct comparison *comparison, struct pipeline *pipeline, size_t side,
			     struct notes *notes)
{
	SCOPED(row_reader) reader = { .comparison = comparison };

	assert(side < MAX_SIDES && side <= comparison->side_count);
	if (!comparison->diff_rows)
		comparison->diff_rows = arena_new(&comparison->arena, struct diff_rows);
	TRY_ALLOC(comparison->diff_rows);
	TRY(read_runs(&reader, pipeline_recording(pipeline), notes));
	TRY(choose_keys(&reader, pipeline_recording(pipeline), notes));
	TRY(report_make(pipeline, &reader.query, notes, &reader.report));
	dsos_explain_twins(pipeline_dsos(pipeline), notes);
	TRY(overloads_add(&comparison->diff_rows->overloads, &reader.report.named.cells));
	TRY(hold_rows(&reader));
	TRY(hold_builds(&reader, pipeline_dsos(pipeline)));
	return hold_file(&reader, pipeline, side);
}
