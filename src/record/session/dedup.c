#include "record/session/dedup.h"

#include "record/session/rounds.h"

void twins_release(struct twins *twins)
{
	keyset_release(&twins->threads);
	keyset_release(&twins->voices);
	vec_release(&twins->births);
	vec_release(&twins->heard);
}

/* NULL without memory. */
static uint32_t *births_of(struct twins *twins, int32_t tid)
{
	uint32_t number = keyset_add(&twins->threads, &(uint64_t){ (uint64_t)tid }, 1);

	if (number == KEY_NONE || (number == twins->births.count && !vec_push(&twins->births, 0)))
		return NULL;
	return &twins->births.items[number];
}

static struct error *note_fork(struct twins *twins, const struct record *record)
{
	struct task_record fork;

	if (!task_record_read(record, &fork))
		return NULL;

	uint32_t *births = births_of(twins, fork.tid);
	TRY_ALLOC(births);
	++*births;
	return NULL;
}

struct error *twins_note_forks(struct twins *twins, const struct buffer *chunk)
{
	struct cursor in = records_in(chunk);

	for (struct record record; next_record(&in, &record);)
		if (record.type == RECORD_FORK)
			TRY(note_fork(twins, &record));
	return NULL;
}

static struct error *is_second(struct twins *twins, const struct session *session,
			       const struct record *record, bool *out)
{
	uint32_t number = session_source_of(session, record);
	struct source source = session->sources.items[number];
	const struct sample_layout *layout = &session->layouts.items[source.event];
	struct sample sample;

	*out = false;
	if (record->type == RECORD_SAMPLE ? !sample_read(layout, record, &sample)
					  : record->type != RECORD_SWITCH ||
						    !sample_read_trailer(layout, record, &sample))
		return NULL;

	const uint32_t *births = births_of(twins, sample.tid);
	TRY_ALLOC(births);

	uint64_t key[] = { (uint64_t)*births << 32 | (uint32_t)sample.tid,
			   (uint64_t)source.event << 32 | (uint32_t)source.cpu };
	uint32_t voice = keyset_add(&twins->voices, key, COUNT_OF(key));
	TRY_ALLOC(voice != KEY_NONE);
	if (voice == twins->heard.count)
		TRY_ALLOC(vec_push(&twins->heard, number));
	*out = twins->heard.items[voice] != number;
	return NULL;
}

struct error *twins_remove(struct twins *twins, const struct session *session, struct buffer *chunk)
{
	struct cursor in = records_in(chunk);

	chunk->size = 0;
	for (struct record record; next_record(&in, &record);) {
		size_t size = RECORD_HEADER_SIZE + cursor_left(&record.body);
		bool second;

		TRY(is_second(twins, session, &record, &second));
		if (second)
			continue;
		memmove(chunk->data + chunk->size, in.at - size, size);
		chunk->size += size;
	}
	return NULL;
}
