/* Lists the build-ids of a recording's objects, in its header and if wished in its mappings. */
#include <limits.h>

#include "analysis/pipeline/sampled.h"
#include "perfdata/compose.h"
#include "perfdata/describe.h"
#include "record/inject/passes.h"

struct identified_path {
	struct build_id id;
	bool is_known; /* the user gave it */
	bool is_listed, has_other_builds;
};

struct build_id_pass {
	const struct build_id_wishes *wishes;
	struct textset paths;
	VEC(struct identified_path) of_path;
	struct textset entries; /* that the list has, as records */
	struct buffer list, entry;
	const struct dso *lacking; /* the first file that was to be listed, and has no id */
	bool lacks_more;
};

static void build_id_pass_release(struct build_id_pass *ids)
{
	textset_release(&ids->paths);
	vec_release(&ids->of_path);
	textset_release(&ids->entries);
	buffer_release(&ids->list);
	buffer_release(&ids->entry);
}

static struct identified_path *find_path(const struct build_id_pass *ids, const char *path)
{
	uint32_t number = textset_find(&ids->paths, path, strlen(path));

	return number == KEY_NONE ? NULL : &ids->of_path.items[number];
}

static MUST_USE struct error *add_path(struct build_id_pass *ids, const char *path,
				       struct identified_path identity)
{
	uint32_t number = textset_add(&ids->paths, path, strlen(path));

	TRY_ALLOC(number != KEY_NONE &&
		  (number < ids->of_path.count || vec_push(&ids->of_path, identity)));
	return NULL;
}

static MUST_USE struct error *add_entry(struct build_id_pass *ids, struct build_id_record entry,
					bool is_listed)
{
	struct identified_path *path = find_path(ids, entry.path);
	size_t count = ids->entries.texts.count;

	if (path && path->is_known)
		entry.build_id = path->id;
	if (!entry.build_id.size || strlen(entry.path) >= PATH_MAX)
		return NULL;
	if (path) {
		path->has_other_builds |= !build_id_equal(&path->id, &entry.build_id);
		path->is_listed |= is_listed;
	} else {
		TRY(add_path(
			ids, entry.path,
			(struct identified_path){ .id = entry.build_id, .is_listed = is_listed }));
	}
	if (!is_listed)
		return NULL;
	ids->entry.size = 0;
	describe_build_id(&entry, &ids->entry);
	TRY_ALLOC(!ids->entry.failed &&
		  textset_intern(&ids->entries, ids->entry.data, ids->entry.size));
	if (ids->entries.texts.count > count)
		buffer_add(&ids->list, ids->entry.data, ids->entry.size);
	return NULL;
}

static MUST_USE struct error *add_dso(struct build_id_pass *ids, struct dso *dso, bool is_listed)
{
	struct build_id_record entry;

	if (!dso_build_id(dso, &entry) && is_listed && !dso_is_generated(dso) &&
	    entry.path[0] == '/' && !dso_is_nameless(dso) && !find_path(ids, entry.path)) {
		ids->lacks_more |= ids->lacking && ids->lacking != dso;
		ids->lacking = ids->lacking ?: dso;
	}
	return add_entry(ids, entry, is_listed);
}

static MUST_USE struct error *survey(struct build_id_pass *ids, struct pipeline *pipeline)
{
	struct cursor in = recording_feature(pipeline_recording(pipeline), FEATURE_BUILD_ID);
	const struct dsos *dsos = pipeline_dsos(pipeline);
	SCOPED(sampled) sampled = { 0 };
	struct build_id_record entry;

	vec_for_each(known, &ids->wishes->known)
		TRY(add_path(ids, known->path,
			     (struct identified_path){ .id = known->id, .is_known = true }));
	TRY(sampled_collect(pipeline, false, &sampled));
	vec_for_each(address, &sampled.addresses)
		if (address == sampled.addresses.items || address->dso != address[-1].dso)
			TRY(add_dso(ids, address->dso, true));
	for (size_t i = 0; i < dsos_count(dsos); i++)
		TRY(add_dso(ids, dsos_at(dsos, i), ids->wishes->of_all));
	for (struct record record; build_id_feature_next(&in, &record);)
		if (build_id_record_read(&record, &entry))
			TRY(add_entry(ids, entry, true));
	TRY_ALLOC(!ids->list.failed);
	return NULL;
}

static MUST_USE struct error *edit(void *context, const struct recorded_event *event,
				   const struct record *record, struct buffer *out)
{
	const struct build_id_pass *ids = context;
	bool in_mappings = ids->wishes->in_mappings;
	struct mmap_record map = { 0 };
	struct sample where;

	if (record->type == RECORD_BUILD_ID)
		return NULL;

	bool is_mapping = (record->type == RECORD_MMAP || record->type == RECORD_MMAP2) && event &&
			  mmap_record_read(record, &map) && map.mode == MODE_USER &&
			  sample_read_trailer(&event->layout, record, &where);
	const struct identified_path *path = is_mapping ? find_path(ids, map.path) : NULL;
	if (path && in_mappings && !path->is_listed && map.executable)
		return NULL;
	if (!path || path->has_other_builds || strlen(map.path) >= PATH_MAX ||
	    !(in_mappings || (path->is_known && map.build_id.size))) {
		compose_record(out, record);
		return NULL;
	}
	map.build_id = path->id;
	compose_mmap(out, &map,
		     (struct record_trailer){
			     .sample_type = event->layout.trailer_size ? event->layout.type : 0,
			     .id = where.id,
			     .time = where.time,
			     .cpu = where.cpu });
	return NULL;
}

struct error *build_id_pass_run(const struct pass *pass)
{
	SCOPED(build_id_pass) ids = { .wishes = pass->build_ids };

	TRY(survey(&ids, pass->pipeline));
	dsos_explain(pipeline_dsos(pass->pipeline), pass->request.notes);
	if (ids.lacking)
		notes_add(
			pass->request.notes,
			"no build-id is listed for %s%s\n"
			"It has none, or is not known to be the recorded file. --known-build-ids can give one.",
			dso_path(ids.lacking), ids.lacks_more ? ", among others" : "");
	if (pass->verbose)
		notes_add(pass->request.notes, "build-ids listed: %zu", ids.entries.texts.count);
	return pass_copy(pass, &(struct record_editor){
				       .context = &ids, .edit = edit, .build_ids = &ids.list });
}
