#include "record/session/rounds.h"

#include "base/clock.h"

enum { LARGEST_BACKLOG = 256 * MIB, MOST_SPARES = 4 };

void rounds_init(struct rounds *rounds, size_t chunk_count)
{
	*rounds = (struct rounds){ .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER,
				   .chunk_count = chunk_count };
}

static void free_list(struct round *round)
{
	while (round) {
		struct round *next = round->next;

		for (size_t i = 0; i < round->chunk_count; i++)
			buffer_release(&round->chunks[i]);
		free(round);
		round = next;
	}
}

void rounds_release(struct rounds *rounds)
{
	free_list(TAKE(rounds->first));
	free_list(TAKE(rounds->spare));
}

struct round *rounds_blank(struct rounds *rounds)
{
	pthread_mutex_lock(&rounds->lock);
	struct round *round = rounds->spare;
	if (round) {
		rounds->spare = TAKE(round->next);
		rounds->spare_count--;
	}
	pthread_mutex_unlock(&rounds->lock);
	if (!round)
		round = calloc(1, sizeof(*round) + rounds->chunk_count * sizeof(*round->chunks));
	if (round)
		round->chunk_count = rounds->chunk_count;
	return round;
}

/* A recycled round may have far more memory than it uses. */
static size_t memory_of(const struct round *round)
{
	size_t size = sizeof(*round) + round->chunk_count * sizeof(*round->chunks);

	for (size_t i = 0; i < round->chunk_count; i++)
		size += round->chunks[i].capacity;
	return size;
}

bool rounds_are_full(struct rounds *rounds)
{
	HOLD_LOCK(&rounds->lock);
	return rounds->backlog > LARGEST_BACKLOG;
}

void rounds_queue(struct rounds *rounds, struct round *round)
{
	HOLD_LOCK(&rounds->lock);
	assert(!rounds->closed && !round->next);
	*(rounds->first ? &rounds->last->next : &rounds->first) = round;
	rounds->last = round;
	round->memory = memory_of(round);
	rounds->backlog += round->memory;
}

void rounds_send(struct rounds *rounds, struct round *round)
{
	rounds_queue(rounds, round);
	pthread_cond_signal(&rounds->changed);
}

void rounds_close(struct rounds *rounds)
{
	HOLD_LOCK(&rounds->lock);
	rounds->closed = true;
	pthread_cond_signal(&rounds->changed);
}

struct round *rounds_receive(struct rounds *rounds)
{
	HOLD_LOCK(&rounds->lock);
	while (!rounds->first && !rounds->closed)
		pthread_cond_wait(&rounds->changed, &rounds->lock);

	struct round *round = rounds->first;
	if (round) {
		rounds->first = TAKE(round->next);
		rounds->backlog -= round->memory;
	}
	return round;
}

struct round *rounds_peek(struct rounds *rounds, const struct round *last)
{
	struct round *const *link = last ? &last->next : &rounds->first;

	HOLD_LOCK(&rounds->lock);
	while (!*link && !rounds->closed && !rounds->peeking_stopped)
		pthread_cond_wait(&rounds->changed, &rounds->lock);

	return rounds->peeking_stopped ? NULL : *link;
}

void rounds_shrink(struct rounds *rounds, struct round *round)
{
	for (size_t i = 0; i < round->chunk_count; i++) {
		struct buffer *chunk = &round->chunks[i];
		char *smaller = chunk->size < chunk->capacity / 2
					? realloc(chunk->data, chunk->size + 1)
					: NULL;

		if (smaller)
			*chunk = (struct buffer){ .data = smaller,
						  .size = chunk->size,
						  .capacity = chunk->size + 1 };
	}

	HOLD_LOCK(&rounds->lock);
	rounds->backlog -= round->memory;
	round->memory = memory_of(round);
	rounds->backlog += round->memory;
}

void rounds_pause_peeking(struct rounds *rounds, uint64_t nanoseconds)
{
	struct timespec end = timespec_of(clock_now(CLOCK_REALTIME) + nanoseconds);

	HOLD_LOCK(&rounds->lock);
	while (!rounds->peeking_stopped &&
	       !pthread_cond_timedwait(&rounds->changed, &rounds->lock, &end))
		continue;
}

void rounds_stop_peeking(struct rounds *rounds)
{
	HOLD_LOCK(&rounds->lock);
	rounds->peeking_stopped = true;
	pthread_cond_signal(&rounds->changed);
}

void rounds_recycle(struct rounds *rounds, struct round *round)
{
	if (!round)
		return;
	round->ends_file = round->written = round->forks_noted = false;
	round->size = 0;
	for (size_t i = 0; i < round->chunk_count; i++)
		round->chunks[i].size = 0;
	pthread_mutex_lock(&rounds->lock);
	if (rounds->spare_count < MOST_SPARES) {
		round->next = rounds->spare;
		rounds->spare = TAKE(round);
		rounds->spare_count++;
	}
	pthread_mutex_unlock(&rounds->lock);
	free_list(round);
}
