#include "record/session/dedup.h"

#include "record/session/rounds.h"

void dedup_release(struct dedup *dedup)
{
	map_release(&dedup->births);
	map_release(&dedup->kept_source);
}

/* NULL without memory. */
static uint32_t *births_of(struct dedup *dedup, int32_t tid)
{
	return map_add(&dedup->births, MAP_KEY((uint64_t)tid), NULL);
}

struct error *dedup_note_forks(struct dedup *dedup, const struct buffer *chunks, size_t count)
{
	struct task_record fork;

	for (size_t i = 0; i < count; i++) {
		chunk_for_each(record, &chunks[i]) {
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
	/* No thread inherits a probe, and each of its points is a source. */
	if (session->list->events.items[source.event].probe)
		return NULL;
	if (record->type == RECORD_SAMPLE ? !sample_read(layout, record, &sample)
					  : record->type != RECORD_SWITCH ||
						    !sample_read_trailer(layout, record, &sample))
		return NULL;

	const uint32_t *births = births_of(dedup, sample.tid);
	TRY_ALLOC(births);

	uint64_t key[] = { (uint64_t)*births << 32 | (uint32_t)sample.tid,
			   (uint64_t)source.event << 32 | (uint32_t)source.cpu };
	const uint32_t *kept = map_find_or_put(&dedup->kept_source, key, number);
	TRY_ALLOC(kept);
	*out = *kept != number;
	return NULL;
}

struct error *dedup_remove(struct dedup *dedup, const struct session *session,
			   struct buffer *chunks)
{
	for (size_t i = 0; i < session->rings.all.count; i++) {
		size_t kept = 0;

		chunk_for_each(record, &chunks[i]) {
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
