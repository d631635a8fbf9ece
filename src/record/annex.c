#include "record/annex.h"

static struct error *write_features(struct volumes *volumes, struct objects *objects)
{
	struct buffer *out = payloads_set(&volumes->payloads, FEATURE_BUILD_ID);

	for (size_t i = 0; i < objects_count(objects); i++) {
		struct build_id_record entry;

		if (object_build_id(objects_at(objects, i), &entry))
			describe_build_id(&entry, out);
	}
	return writer_finish(&volumes->writer, &volumes->payloads);
}

void annex_write(struct volumes *volumes, struct objects *objects, struct notes *notes)
{
	if (volumes->file.is_stream || volumes->session->settings->no_buildid)
		return;

	AUTO(error) *error = write_features(volumes, objects);
	if (error)
		notes_add(notes, "the recording is whole, but carries no names\n%s", error->text);
}
