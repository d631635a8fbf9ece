#include "analysis/diff/diff_rows.h"

#include "analysis/profile/stable_names.h"
#include "base/text.h"

/* Matching and filtering need these whatever the user sorts by. */
enum { OF_COMM, OF_OBJECT, OF_FUNCTION, OF_RUN, NEEDED_KEYS };

struct intake {
	struct comparison *comparison;
	struct query query;
	struct report report;
	size_t needed[NEEDED_KEYS]; /* places among the query's keys */
	struct command_runs runs;
	uint32_t *texts[MAX_KEYS]; /* by key and cell, plus one */
	struct keyset objects;
	struct buffer scratch;
};

static void intake_release(struct intake *intake)
{
	report_release(&intake->report);
	query_release(&intake->query);
	for (size_t key = 0; key < MAX_KEYS; key++)
		free(intake->texts[key]);
	keyset_release(&intake->objects);
	buffer_release(&intake->scratch);
}

void holdings_free(struct holdings *holdings)
{
	textset_release(&holdings->texts);
	vec_release(&holdings->rows);
	vec_release(&holdings->cells);
	vec_release(&holdings->builds);
	free(holdings);
}

static struct error *keep_keys(struct comparison *comparison, const struct sort_keys *keys)
{
	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++) {
		struct sort_key *kept = &comparison->keys[key - keys->of];

		if (key_is_of_branch(key))
			return error_new(
				ERROR_USAGE,
				"the sort key %s is about branches, and diff compares samples",
				key->name);
		*kept = (struct sort_key){ arena_text(&comparison->arena, key->name),
					   arena_text(&comparison->arena, key->header),
					   key->subject, key->aspect };
		TRY_ALLOC(kept->name && kept->header);
	}
	comparison->key_count = keys->count;
	return NULL;
}

static struct error *choose_keys(struct intake *intake, const struct recording *recording,
				 struct notes *notes)
{
	static const char *const needed[NEEDED_KEYS] = { "comm", "dso", "symbol", "run" };
	const char *sort = intake->comparison->query->sort;
	struct sort_keys *keys = &intake->query.keys;

	if (!sort || *sort == '+')
		TRY(sort_keys_parse(keys, "dso,symbol", recording, notes));
	if (sort)
		TRY(sort_keys_parse(keys, sort + (*sort == '+'), recording, notes));
	if (!intake->comparison->files.count)
		TRY(keep_keys(intake->comparison, keys));
	if (keys->count != intake->comparison->key_count)
		return error_new(ERROR_USAGE, "the sort keys mean something else in %s",
				 recording->path);
	/* A key that varies from sample to sample takes longer. */
	for (size_t i = 0; i < NEEDED_KEYS - !intake->runs.count; i++) {
		TRY(sort_keys_parse(keys, needed[i], recording, notes));
		while (!text_equal(keys->of[intake->needed[i]].name, needed[i]))
			intake->needed[i]++;
	}
	return NULL;
}

static struct error *read_runs(struct intake *intake, const struct recording *recording,
			       struct notes *notes)
{
	struct comparison *comparison = intake->comparison;

	TRY(runs_read(recording, &comparison->arena, &intake->runs));
	if (!intake->runs.count && recording_has(recording, FEATURE_RUNS) &&
	    comparison->query->computation == COMPUTE_COST)
		return error_explain(
			error_new(ERROR_DAMAGED,
				  "%s was recorded with --repeat, but lists no whole run",
				  recording->path),
			"Its recorder was stopped early. Record again, or compare shares with -c delta-abs.");
	if (comparison->run_count + MAX(intake->runs.count, 1) > MAX_COMPARED_RUNS)
		return error_new(ERROR_LIMIT, "at most %d runs can be compared", MAX_COMPARED_RUNS);
	for (size_t i = 0; i < intake->runs.count; i++)
		if (intake->runs.items[i].status) {
			notes_add(notes,
				  "run %zu ended with status %u, so it may have done less work",
				  i + 1, intake->runs.items[i].status);
			break;
		}
	return NULL;
}

static uint32_t hold_text(struct intake *intake, enum key_aspect aspect, const char *text)
{
	struct buffer *name = &intake->scratch;

	name->size = 0;
	if (aspect == KEY_SYMBOL)
		lasting_function_name(text, name);
	else if (aspect == KEY_DSO)
		lasting_object_name(text, name);
	else
		buffer_text(name, text);

	const char *lasting = buffer_as_text(name);
	uint32_t number = name->failed ? KEY_NONE
				       : textset_add(&intake->comparison->holdings->texts, lasting,
						     name->size);
	name->failed |= number == KEY_NONE;
	return number;
}

static struct held_cell hold_cell(struct intake *intake, const struct row *row, size_t key)
{
	const struct cell *cell = report_cell(&intake->report, row, key);
	uint32_t *text = &intake->texts[key][cell - intake->report.named.cells.list.items];

	if (!*text)
		*text = 1 + hold_text(intake, intake->query.keys.of[key].aspect, cell->text);
	return (struct held_cell){ *text - 1,
				   cell->is_address ? hold_text(intake, KEY_DSO, cell->object)
						    : KEY_NONE,
				   cell->level };
}

static struct error *hold_row(struct intake *intake, uint32_t event, const struct row *row)
{
	struct comparison *comparison = intake->comparison;
	struct holdings *holdings = comparison->holdings;
	uint64_t run = 1;

	if (intake->runs.count &&
	    !text_to_u64(report_cell(&intake->report, row, intake->needed[OF_RUN])->text, &run))
		return NULL;

	bool named = !report_cell(&intake->report, row, intake->needed[OF_FUNCTION])->is_address;
	struct held_row held = {
		.file = (uint32_t)comparison->files.count,
		.event = event,
		.run = (uint32_t)(comparison->run_count + run - 1),
		.comm = hold_cell(intake, row, intake->needed[OF_COMM]).text,
		.object = hold_cell(intake, row, intake->needed[OF_OBJECT]).text,
		.function =
			named ? hold_cell(intake, row, intake->needed[OF_FUNCTION]).text : KEY_NONE,
		.weight = *row->self,
	};
	TRY_ALLOC(vec_push(&holdings->rows, held) &&
		  keyset_add(&intake->objects, &(uint64_t){ held.object }, 1) != KEY_NONE);
	for (size_t key = 0; key < comparison->key_count; key++)
		TRY_ALLOC(vec_push(&holdings->cells, hold_cell(intake, row, key)));
	return NULL;
}

static struct error *hold_rows(struct intake *intake)
{
	const struct report *report = &intake->report;

	for (size_t key = 0; key < intake->query.keys.count; key++) {
		intake->texts[key] = calloc(report->named.cells.list.count + 1, sizeof(uint32_t));
		TRY_ALLOC(intake->texts[key]);
	}
	vec_for_each(table, &report->tables)
		vec_for_each(row, &table->rows)
			TRY(hold_row(intake, table->first_event, row));
	TRY_ALLOC(!intake->scratch.failed);
	return NULL;
}

static struct error *hold_builds(struct intake *intake, const struct objects *objects)
{
	struct holdings *holdings = intake->comparison->holdings;

	for (size_t i = 0; i < objects_count(objects); i++) {
		struct object *object = objects_at(objects, i);
		struct held_build build = { hold_text(intake, KEY_DSO, object_short_name(object)),
					    KEY_NONE };
		struct build_id_record entry;

		if (keyset_find(&intake->objects, &(uint64_t){ build.object }, 1) == KEY_NONE)
			continue;
		if (object_build_id(object, &entry))
			build.build_id =
				hold_text(intake, KEY_COMM, build_id_spell(&entry.build_id).text);
		TRY_ALLOC(vec_push(&holdings->builds, build));
	}
	TRY_ALLOC(!intake->scratch.failed);
	return NULL;
}

static struct error *hold_file(struct intake *intake, const struct pipeline *pipeline, size_t side)
{
	struct comparison *comparison = intake->comparison;
	struct compared_file file;

	TRY(compared_file_describe(pipeline, &comparison->arena, &file));
	file.has_samples = intake->objects.count;
	file.side = side;
	for (size_t i = 0; i < file.event_count; i++) {
		const struct event_totals *totals = &intake->report.named.totals[i];

		file.events[i].unlisted =
			(struct weight){ totals->all.period - totals->selected.period,
					 totals->all.samples - totals->selected.samples };
	}
	TRY_ALLOC(vec_push(&comparison->files, file));
	if (side == comparison->side_count)
		comparison->sides[comparison->side_count++].first = comparison->run_count;
	comparison->sides[side].count += file.run_count;
	comparison->run_count += file.run_count;
	return NULL;
}

struct error *comparison_add(struct comparison *comparison, struct pipeline *pipeline, size_t side,
			     struct notes *notes)
{
	SCOPED(intake) intake = { .comparison = comparison };

	if (!comparison->holdings)
		comparison->holdings = calloc(1, sizeof(*comparison->holdings));
	TRY_ALLOC(comparison->holdings);
	TRY(read_runs(&intake, pipeline_recording(pipeline), notes));
	TRY(choose_keys(&intake, pipeline_recording(pipeline), notes));
	TRY(report_make(pipeline, &intake.query, notes, &intake.report));
	TRY(hold_rows(&intake));
	TRY(hold_builds(&intake, pipeline_objects(pipeline)));
	return hold_file(&intake, pipeline, side);
}
