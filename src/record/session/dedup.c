#include "record/session/dedup.h"

#include "record/session/rounds.h"

void dedup_release(struct dedup *dedup)
{
	keyset_release(&dedup->threads);
	keyset_release(&dedup->streams);
	vec_release(&dedup->births);
	vec_release(&dedup->kept_source);
}

/* NULL without memory. */
static uint32_t *births_of(struct dedup *dedup, int32_t tid)
{
	uint32_t number = keyset_add(&dedup->threads, &(uint64_t){ (uint64_t)tid }, 1);

	if (number == KEY_NONE || (number == dedup->births.count && !vec_push(&dedup->births, 0)))
		return NULL;
	return &dedup->births.items[number];
}

struct error *dedup_note_forks(struct dedup *dedup, const struct buffer *chunks, size_t count)
{
	struct task_record fork;

	for (size_t i = 0; i < count; i++) {
		chunk_for_each(record, &chunks[i])
		{
			if (record.type != RECORD_FORK || !task_record_read(&record, &fork))
				continue;

			uint32_t *births = births_of(dedup, fork.tid);
			TRY_ALLOC(births);
			++*births;
		}
	}
	return NULL;
}

static MUST_USE struct error *is_duplicate(struct dedup *dedup, const struct session *session,
					   const struct record *record, bool *out)
{
	uint32_t number = session_source_of(session, record);
	struct record_source source = session->sources.items[number];
	const struct sample_layout *layout = &session->layouts.items[source.event];
	struct sample sample;

	*out = false;
	if (record->type == RECORD_SAMPLE ? !sample_read(layout, record, &sample)
					  : record->type != RECORD_SWITCH ||
						    !sample_read_trailer(layout, record, &sample))
		return NULL;

	const uint32_t *births = births_of(dedup, sample.tid);
	TRY_ALLOC(births);

	uint64_t key[] = { (uint64_t)*births << 32 | (uint32_t)sample.tid,
			   (uint64_t)source.event << 32 | (uint32_t)source.cpu };
	uint32_t stream = keyset_add(&dedup->streams, key, COUNT_OF(key));
	TRY_ALLOC(stream != KEY_NONE);
	if (stream == dedup->kept_source.count)
		TRY_ALLOC(vec_push(&dedup->kept_source, number));
	*out = dedup->kept_source.items[stream] != number;
	return NULL;
}

struct error *dedup_remove(struct dedup *dedup, const struct session *session,
			   struct buffer *chunks)
{
	for (size_t i = 0; i < session->rings.all.count; i++) {
		size_t kept = 0;

		chunk_for_each(record, &chunks[i])
		{
			size_t size = RECORD_HEADER_SIZE + cursor_left(&record.body);
			bool duplicate;

			TRY(is_duplicate(dedup, session, &record, &duplicate));
			if (duplicate)
				continue;
			memmove(chunks[i].data + kept, record.body.end - size, size);
			kept += size;
		}
		chunks[i].size = kept;
	}
	return NULL;
}
