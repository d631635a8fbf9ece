#include "record/session/dedup.h"

#include "record/session/rounds.h"

void dedup_release(struct dedup *dedup)
{
	keyset_release(&dedup->threads);
	keyset_release(&dedup->voices);
	vec_release(&dedup->births);
	vec_release(&dedup->heard);
}

/* NULL without memory. */
static uint32_t *births_of(struct dedup *dedup, int32_t tid)
{
	uint32_t number = keyset_add(&dedup->threads, &(uint64_t){ (uint64_t)tid }, 1);

	if (number == KEY_NONE || (number == dedup->births.count && !vec_push(&dedup->births, 0)))
		return NULL;
	return &dedup->births.items[number];
}

static MUST_USE struct error *note_fork(struct dedup *dedup, const struct record *record)
{
	struct task_record fork;

	if (!task_record_read(record, &fork))
		return NULL;

	uint32_t *births = births_of(dedup, fork.tid);
	TRY_ALLOC(births);
	++*births;
	return NULL;
}

struct error *dedup_note_forks(struct dedup *dedup, const struct buffer *chunk)
{
	struct cursor in = records_in(chunk);

	for (struct record record; next_record(&in, &record);)
		if (record.type == RECORD_FORK)
			TRY(note_fork(dedup, &record));
	return NULL;
}

static MUST_USE struct error *is_second(struct dedup *dedup, const struct session *session,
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
	uint32_t voice = keyset_add(&dedup->voices, key, COUNT_OF(key));
	TRY_ALLOC(voice != KEY_NONE);
	if (voice == dedup->heard.count)
		TRY_ALLOC(vec_push(&dedup->heard, number));
	*out = dedup->heard.items[voice] != number;
	return NULL;
}

struct error *dedup_remove(struct dedup *dedup, const struct session *session, struct buffer *chunk)
{
	struct cursor in = records_in(chunk);

	chunk->size = 0;
	for (struct record record; next_record(&in, &record);) {
		size_t size = RECORD_HEADER_SIZE + cursor_left(&record.body);
		bool second;

		TRY(is_second(dedup, session, &record, &second));
		if (second)
			continue;
		memmove(chunk->data + chunk->size, in.at - size, size);
		chunk->size += size;
	}
	return NULL;
}
