#include "tables/import.h"

#include "base/text.h"
#include "tables/convert.h"
#include "tables/patterns.h"

/* Arm describes its architecture's events once, beside the mapfile, and each core names them. */
struct standard_entry {
	const char *name;
	struct json_record record;
};

struct importer {
	const struct tables_source *source;
	struct tables_draft *draft;
	struct json_file standard_files;
	VEC(struct standard_entry) standard; /* sorted by name */
};

static void importer_release(struct importer *importer)
{
	json_file_release(&importer->standard_files);
	vec_release(&importer->standard);
}

static MUST_USE struct error *in_file(const struct tables_file *file, struct error *error)
{
	return error ? error_context(error, "%s", file->path) : NULL;
}

static bool is_json_in(const struct tables_file *file, const char *folder)
{
	size_t length = strlen(folder);

	return text_starts(file->path, folder) &&
	       text_basename(file->path) == file->path + length + 1 &&
	       text_ends(file->path, ".json");
}

static int compare_standard(const void *left, const void *right)
{
	const struct standard_entry *a = left, *b = right;

	return tables_compare_names(a->name, b->name);
}

static MUST_USE struct error *read_standard(struct importer *importer)
{
	vec_for_each(file, &importer->source->files)
		if (is_json_in(file, "arm64"))
			TRY(in_file(file, json_file_read(file, &importer->standard_files)));
	vec_for_each(record, &importer->standard_files.records) {
		const char *name = json_record_get(record, "EventName")
					   ?: json_record_get(record, "MetricName");

		TRY_ALLOC(!name ||
			  vec_push(&importer->standard, (struct standard_entry){ name, *record }));
	}
	vec_sort(&importer->standard, compare_standard);
	return NULL;
}

static MUST_USE struct error *find_standard(const struct importer *importer,
					    struct vendor_object *object)
{
	struct standard_entry wanted = { .name = json_record_get(object->own, "ArchStdEvent") };
	const struct standard_entry *found = NULL;

	if (wanted.name && importer->standard.count)
		found = bsearch(&wanted, importer->standard.items, importer->standard.count,
				sizeof(wanted), compare_standard);
	if (wanted.name && !found)
		return error_new(ERROR_DAMAGED, "the architecture has no event '%.200s'",
				 wanted.name);
	object->standard = found ? &found->record : NULL;
	return NULL;
}

static MUST_USE struct error *add_groups(struct tables_draft *draft, const struct json_record *all)
{
	for (size_t i = 0; i < all->count; i++)
		TRY(draft_add_entry(draft, TABLES_GROUPS,
				    (struct tables_entry){ .name = all->members[i].key,
							   .brief = all->members[i].value }));
	return NULL;
}

static MUST_USE struct error *import_file(const struct importer *importer,
					  const struct tables_file *file)
{
	SCOPED(json_file) json = { 0 };
	const char *name = text_basename(file->path);

	TRY(json_file_read(file, &json));
	if (text_equal(name, "metricgroups.json") && !json.is_array)
		return add_groups(importer->draft, &json.records.items[0]);
	if (!json.is_array)
		return error_new(ERROR_DAMAGED, "it holds no array");

	char *topic = arena_copy(&json.arena, name, strlen(name) - strlen(".json"));
	TRY_ALLOC(topic);
	for (char *dash = topic; (dash = strchr(dash, '-'));)
		*dash = ' ';
	vec_for_each(record, &json.records) {
		struct vendor_object object = { .own = record,
						.topic = topic,
						.is_x86 = text_starts(file->path, "x86/") };

		TRY(find_standard(importer, &object));
		TRY(convert_object(&object, importer->draft));
	}
	return NULL;
}

/* Gives the folder's number in the draft, or SIZE_MAX if it has no files. */
static MUST_USE struct error *import_folder(const struct importer *importer, const char *name,
					    size_t *out)
{
	struct tables_draft *draft = importer->draft;
	bool any = false;

	for (*out = 0; *out < draft->folders.count; ++*out)
		if (text_equal(draft->folders.items[*out].name, name))
			return NULL;
	TRY(draft_add_folder(draft, name));
	vec_for_each(file, &importer->source->files) {
		if (!is_json_in(file, name))
			continue;
		TRY(in_file(file, import_file(importer, file)));
		any = true;
	}
	*out = any ? *out : SIZE_MAX;
	return NULL;
}

/* A line is PATTERN,VERSION,FOLDER,TYPE. */
static MUST_USE struct error *import_line(const struct importer *importer,
					  const struct tables_file *map, char *line)
{
	struct draft_model model = { .pattern = strsep(&line, ",") };
	int architecture = (int)(text_basename(map->path) - map->path);

	model.version = strsep(&line, ",");

	const char *folder = strsep(&line, ",");
	if (!line || !*model.pattern)
		return in_file(map,
			       error_new(ERROR_DAMAGED,
					 "the line of '%.80s' is not PATTERN,VERSION,FOLDER,TYPE",
					 model.pattern));
	TRY(in_file(map, pattern_check(model.pattern)));

	AUTO_FREE char *name = text_format("%.*s%s", architecture, map->path, folder);
	TRY_ALLOC(name);
	TRY(import_folder(importer, name, &model.folder));
	if (model.folder == SIZE_MAX)
		return in_file(map,
			       error_new(ERROR_DAMAGED, "it names %s, which has no tables", name));
	return draft_add_model(importer->draft, model);
}

static MUST_USE struct error *import_map(const struct importer *importer,
					 const struct tables_file *map)
{
	AUTO_FREE char *copy = strdup(map->text);
	char *rest = copy;

	TRY_ALLOC(copy);
	for (char *line; (line = strsep(&rest, "\r\n"));)
		if (*line && *line != '#' && !text_starts(line, "Family-model,"))
			TRY(import_line(importer, map, line));
	return NULL;
}

/* Folders called "sys" describe PMUs of a whole chip, each known by its identifier. */
static MUST_USE struct error *import_chips(const struct importer *importer)
{
	struct tables_draft *draft = importer->draft;

	TRY(draft_add_folder(draft, "sys"));
	vec_for_each(file, &importer->source->files)
		if (strstr(file->path, "/sys/") && text_ends(file->path, ".json"))
			TRY(in_file(file, import_file(importer, file)));
	return draft_add_model(draft, (struct draft_model){ .folder = draft->folders.count - 1 });
}

struct error *tables_import(const struct tables_source *source, struct tables_draft *out)
{
	SCOPED(importer) importer = { .source = source, .draft = out };

	TRY(read_standard(&importer));
	vec_for_each(file, &source->files)
		if (text_ends(file->path, "/mapfile.csv"))
			TRY(import_map(&importer, file));
	if (!out->models.count)
		return error_new(
			ERROR_NOT_FOUND,
			"it holds no tables of x86 or arm64 processors\n"
			"They are in a kernel's source, under tools/perf/pmu-events/arch.");
	return import_chips(&importer);
}
