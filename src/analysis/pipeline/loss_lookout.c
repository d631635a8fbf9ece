#include "analysis/pipeline/loss_lookout.h"

#include "base/pool.h"
#include "perfdata/reader.h"

#define SMALLEST_TO_HALVE (4 * MIB)

struct loss_lookout {
	const char *path;
	size_t skipped; /* bytes of records, which another walks */
	pthread_t thread;
	bool is_second_half, has_thread, found;
	struct error *error;
};

static bool tells_of_loss(const struct framed_record *framed, bool swapped)
{
	if (LIKELY(framed->type != RECORD_LOST_SAMPLES))
		return framed->type == RECORD_LOST;

	struct record record = record_of(framed, swapped);
	return cursor_u64(&record.body);
}

/* It ends at `stop` if a record begins there and none was packed; else with the recording. */
static MUST_USE struct error *walk(struct reader *reader, const uint8_t *stop, bool *found)
{
	enum { RECORDS_PER_RELEASE = 1 << 15 };
	struct framed_record framed;

	for (size_t count = 1; reader->stored.at != stop || !stop || reader->unpacker; count++) {
		TRY(reader_next(reader, &framed));
		if (!framed.at)
			break;
		if (tells_of_loss(&framed, reader->recording.swapped)) {
			*found = true;
			break;
		}
		if (count % RECORDS_PER_RELEASE == 0)
			reader_release_behind(reader, 0);
	}
	return NULL;
}

/* Where a record seems to begin, for a file that is worth two threads; or NULL. */
static const uint8_t *guess_middle(const struct reader *reader)
{
	struct cursor in = reader->stored;

	if (reader->files.count != 1 || cursor_left(&in) < SMALLEST_TO_HALVE ||
	    recording_has(&reader->recording, FEATURE_COMPRESSED))
		return NULL;
	cursor_skip(&in, cursor_left(&in) / 2);
	framing_resume(&in, FRAMING_PARTIAL);
	return cursor_left(&in) ? in.at : NULL;
}

static struct loss_lookout *start_at(const char *path, size_t skipped, bool is_second_half);

static MUST_USE struct error *find_loss(const struct loss_lookout *lookout, bool *out)
{
	SCOPED(notes) for_the_pipeline_to_say = { 0 };
	SCOPED(reader) reader = { 0 };

	TRY(reader_open(&reader, lookout->path, true, &for_the_pipeline_to_say));
	cursor_skip(&reader.stored, lookout->skipped);

	const uint8_t *middle = lookout->is_second_half ? NULL : guess_middle(&reader);
	if (!middle)
		return walk(&reader, NULL, out);

	struct loss_lookout *second_half = start_at(
		lookout->path, lookout->skipped + (size_t)(middle - reader.stored.at), true);
	TRY_ALLOC(second_half);

	AUTO(error) *error = walk(&reader, middle, out);
	bool found_there;
	TRY(loss_lookout_finish(second_half, &found_there));
	/* The guess was right if this walk has come to it. If not, it has gone on to the end. */
	*out |= found_there && reader.stored.at == middle;
	return TAKE(error);
}

static void *look(void *argument)
{
	struct loss_lookout *lookout = argument;

	lookout->error = find_loss(lookout, &lookout->found);
	return NULL;
}

static struct loss_lookout *start_at(const char *path, size_t skipped, bool is_second_half)
{
	struct loss_lookout *lookout = calloc(1, sizeof(*lookout));

	if (lookout) {
		lookout->path = path;
		lookout->skipped = skipped;
		lookout->is_second_half = is_second_half;
		lookout->has_thread = !thread_start(&lookout->thread, look, lookout);
	}
	return lookout;
}

struct loss_lookout *loss_lookout_start(const char *path, size_t skipped)
{
	return start_at(path, skipped, false);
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
