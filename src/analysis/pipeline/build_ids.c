#include "analysis/pipeline/build_ids.h"

#include "analysis/pipeline/sampled.h"

static MUST_USE struct error *add_entry(struct build_ids *list, struct build_id_record entry)
{
	SCOPED(buffer) key = { 0 };

	buffer_add(&key, entry.build_id.bytes, BUILD_ID_MAX);
	buffer_text(&key, entry.path);

	uint32_t number = key.failed ? KEY_NONE : textset_add(&list->keys, key.data, key.size);
	TRY_ALLOC(number != KEY_NONE);
	entry.path = textset_text(&list->keys, number) + BUILD_ID_MAX;
	if (number == list->entries.count)
		TRY_ALLOC(vec_push(&list->entries, entry));
	return NULL;
}

static MUST_USE struct error *read_listed(const struct recording *recording, struct notes *notes,
					  struct build_ids *out)
{
	struct cursor in = recording_feature(recording, FEATURE_BUILD_ID);
	struct build_id_record entry;
	struct record record;
	bool damaged = false;

	while (build_id_feature_next(&in, &record)) {
		if (!build_id_record_read(&record, &entry))
			damaged = true;
		else if (entry.build_id.size)
			TRY(add_entry(out, entry));
	}
	if (damaged || in.overrun)
		notes_add(notes, "the build-ids in %s are damaged, so some are missing",
			  recording->path);
	return NULL;
}

static MUST_USE struct error *read_hit(struct pipeline *pipeline, struct build_ids *out)
{
	SCOPED(sampled) sampled = { 0 };
	const struct dso *previous = NULL;

	TRY(sampled_collect(pipeline, false, &sampled));
	vec_for_each(address, &sampled.addresses) {
		struct build_id_record entry;

		if (address->dso != previous && dso_build_id(address->dso, &entry))
			TRY(add_entry(out, entry));
		previous = address->dso;
	}
	return NULL;
}

struct error *build_ids_read(struct pipeline *pipeline, enum build_id_choice choice,
			     struct notes *notes, struct build_ids *out)
{
	if (choice == BUILD_IDS_LISTED)
		TRY(read_listed(pipeline_recording(pipeline), notes, out));
	return out->entries.count ? NULL : read_hit(pipeline, out);
}

void build_ids_release(struct build_ids *list)
{
	vec_release(&list->entries);
	textset_release(&list->keys);
}
