/* tacho tables: imports and shows the vendors' tables of events and metrics. */
#include <sys/stat.h>

#include "base/new_file.h"
#include "cmd/cli/command.h"
#include "count/formula.h"
#include "tables/import.h"
#include "view/machine/tables.h"

/* A function that is newer than this code spoils only its own metric. */
static MUST_USE struct error *check_formulas(const struct draft_folder *folder, struct notes *notes)
{
	SCOPED(arena) arena = { 0 };

	vec_for_each(metric, &folder->entries[TABLES_METRICS]) {
		const struct formula_source source = { .text = metric->definition,
						       .threshold = metric->threshold,
						       .of_vendor = true };
		AUTO(error) *error = formula_parse(&source, NULL, &arena, &(struct formula){ 0 });

		if (error && error->kind == ERROR_UNSUPPORTED) {
			notes_add(notes, "some metrics cannot be used: %s", error->text);
		} else if (error) {
			error = error_context(error, "%s: %s", folder->name, metric->name);
			if (error->kind == ERROR_USAGE)
				error->kind = ERROR_DAMAGED;
			return TAKE(error);
		}
	}
	return NULL;
}

static MUST_USE struct error *make_index(const char *from, struct buffer *out, struct notes *notes)
{
	SCOPED(tables_source) source = { 0 };
	SCOPED(tables_draft) draft = { 0 };
	AUTO_FREE char *whole = realpath(from, NULL);

	TRY(tables_source_read(from, &source));
	TRY(tables_import(&source, &draft));
	vec_for_each(folder, &draft.folders)
		TRY(check_formulas(folder, notes));
	return draft_write(&draft, whole ?: from, out);
}

static MUST_USE struct error *say_outcome(struct invocation *invocation, const char *path,
					  const struct buffer *bytes)
{
	struct processor_id id = processor_id(invocation->system, 0);
	struct tables_model model = { 0 };
	struct tables_index index;

	TRY(tables_index_read((struct bytes){ (const uint8_t *)bytes->data, bytes->size }, &index));
	if (*id.text)
		TRY(tables_index_model(&index, id.text, &model));
	if (model.folder)
		say("wrote %s\nThis processor is %s, with %zu events and %zu metrics.", path,
		    model.folder, tables_count(&model, TABLES_EVENTS),
		    tables_count(&model, TABLES_METRICS));
	else
		say("wrote %s\nThese tables do not know this processor (%s): a newer kernel's may.",
		    path, *id.text ? id.text : "which has no id");
	return NULL;
}

struct install_settings {
	bool for_all_users;
	const char *source;
};

static MUST_USE struct error *take_source(void *settings, const char *word)
{
	const char **source = &((struct install_settings *)settings)->source;

	TRY(refuse_if(*source, "give one source"));
	*source = word;
	return NULL;
}

static const struct option install_options[] = {
	FLAG(0, "system", struct install_settings, for_all_users,
	     "for every user, and so for sudo too"),
	EACH_FILE(take_source),
	END_OF_OPTIONS,
};

static MUST_USE struct error *store(const char *path, bool for_all_users,
				    const struct buffer *bytes)
{
	SCOPED(new_file) file = { 0 };
	AUTO_FREE char *folder = parent_folder(path);

	TRY_ALLOC(folder);
	if (for_all_users)
		umask(022);
	TRY(make_folders(folder));
	TRY(new_file_open(&file, path, 0644));
	TRY(new_file_write(&file, bytes->data, bytes->size));
	return new_file_commit(&file);
}

static MUST_USE struct error *install(struct invocation *invocation)
{
	struct install_settings settings = { 0 };
	AUTO_FREE char *found = NULL;
	AUTO_FREE char *path = NULL;
	SCOPED(buffer) bytes = { 0 };

	TRY(parse_arguments(invocation, &settings));
	TRY(installed_index_path(invocation->system, settings.for_all_users, &path));
	TRY(installed_index_check_place(path));
	if (!settings.source)
		TRY(tables_source_find(invocation->system, &found));

	const char *source = settings.source ?: found;
	struct error *error = make_index(source, &bytes, &invocation->notes);
	if (error)
		return error_explain(error_context(error, "%s", source), "Nothing was changed.");
	TRY(store(path, settings.for_all_users, &bytes));
	return say_outcome(invocation, path, &bytes);
}

static const struct command command_tables_install = {
	.name = "tables install",
	.usage = "[--system] [FILE|FOLDER]",
	.summary = "Import the vendors' events and metrics from a kernel's source",
	.examples = "  tacho tables install                  from the source in /usr/src\n"
		    "  tacho tables install linux-7.2.tar.xz\n"
		    "  tacho tables install --system linux/tools/perf/pmu-events\n",
	.options = install_options,
	.run = install,
};

struct show_settings {
	VEC(char *) words;
};

DEFINE_RELEASE(show_settings, vec, words)

static MUST_USE struct error *take_word(void *settings, const char *word)
{
	TRY_ALLOC(vec_push(&((struct show_settings *)settings)->words, (char *)word));
	return NULL;
}

static const struct option show_options[] = { EACH_OPERAND(take_word), END_OF_OPTIONS };

static MUST_USE struct error *show(struct invocation *invocation)
{
	SCOPED(show_settings) settings = { 0 };
	SCOPED(event_list) list = { .system = invocation->system };
	SCOPED(buffer) out = { 0 };
	const struct machine_tables *tables;

	TRY(parse_arguments(invocation, &settings));
	TRY_ALLOC(vec_push(&settings.words, NULL));
	TRY(events_tables(&list, &tables));
	if (!tables->knows_processor)
		return tables_explain_unknown(
			&list,
			error_new(ERROR_NOT_FOUND, "there are no tables for this processor"));
	if (!tables_text(tables, settings.words.items, &out))
		notes_add(&invocation->notes, "no event or metric matches");
	return print_paged(invocation, &out);
}

static const struct command command_tables_show = {
	.name = "tables show",
	.usage = "[PATTERN|GROUP|PMU]...",
	.summary = "Print the encodings and formulas of this processor, or of $PERF_CPUID",
	.examples = "  tacho tables show 'mem_load_retired.*'\n"
		    "  PERF_CPUID=GenuineIntel-6-8F-0 tacho tables show TopdownL1\n",
	.options = show_options,
	.run = show,
};

static const struct option options[] = {
	FOR_SUBCOMMAND(0, "system", NULL, "install for every user, and so for sudo too"),
	END_OF_OPTIONS,
};

static MUST_USE struct error *run(struct invocation *invocation)
{
	TRY(parse_arguments(invocation, NULL));
	return subcommand_run(invocation, "install or show");
}

const struct command command_tables = {
	.name = "tables",
	.usage = "install|show [OPTION...]",
	.summary = "Import and show the processor vendors' events and metrics",
	.examples = "  tacho tables install && tacho stat -M TopdownL2 -- ./program\n",
	.options = options,
	.takes_operands = true,
	.run = run,
	.subcommands = (const struct command *const[]){ &command_tables_install,
							&command_tables_show, NULL },
};
