#include "analysis/pipeline/loss_lookout.h"

#include "base/pool.h"
#include "perfdata/reader.h"

struct loss_lookout {
	const char *path;
	pthread_t thread;
	bool has_thread, found;
	struct error *error;
};

static bool tells_of_loss(const struct framed_record *framed, bool swapped)
{
	if (LIKELY(framed->type != RECORD_LOST_SAMPLES))
		return framed->type == RECORD_LOST;

	struct record record = record_of(framed, swapped);
	return cursor_u64(&record.body);
}

static MUST_USE struct error *find_loss(const char *path, bool *out)
{
	enum { RECORDS_PER_RELEASE = 1 << 15 };
	SCOPED(notes) for_the_pipeline_to_say = { 0 };
	SCOPED(reader) reader = { 0 };
	struct framed_record framed;

	TRY(reader_open(&reader, path, true, &for_the_pipeline_to_say));
	for (size_t count = 1; !*out; count++) {
		TRY(reader_next(&reader, &framed));
		if (!framed.at)
			break;
		*out = tells_of_loss(&framed, reader.recording.swapped);
		if (count % RECORDS_PER_RELEASE == 0)
			reader_release_behind(&reader, 0);
	}
	return NULL;
}

static void *look(void *argument)
{
	struct loss_lookout *lookout = argument;

	lookout->error = find_loss(lookout->path, &lookout->found);
	return NULL;
}

struct loss_lookout *loss_lookout_start(const char *path)
{
	struct loss_lookout *lookout = calloc(1, sizeof(*lookout));

	if (lookout) {
		lookout->path = path;
		lookout->has_thread = !thread_start(&lookout->thread, look, lookout);
	}
	return lookout;
}

struct error *loss_lookout_finish(struct loss_lookout *lookout, bool *found)
{
	if (lookout->has_thread)
		pthread_join(lookout->thread, NULL);
	else
		look(lookout);

	AUTO(error) *error = lookout->error;
	*found = lookout->found;
	free(lookout);
	return error && error->kind == ERROR_NO_MEMORY ? TAKE(error) : NULL;
}
