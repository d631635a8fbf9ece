#include "base/relay.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/pool.h"

enum { CHUNKS = 8 };

struct chunk {
	size_t size; /* zero in the last */
	int error;
	char bytes[RELAY_CHUNK];
};

struct relay {
	int fd;
	pthread_t thread;
	sem_t empty, full;
	atomic_bool closing;
	size_t taken;
	struct chunk chunks[CHUNKS];
};

static void fill(struct chunk *chunk, int fd)
{
	ssize_t got = 1;

	for (chunk->size = 0; got > 0 && chunk->size < RELAY_CHUNK;
	     chunk->size += (size_t)MAX(got, 0))
		got = TEMP_FAILURE_RETRY(
			read(fd, chunk->bytes + chunk->size, RELAY_CHUNK - chunk->size));
	chunk->error = got < 0 ? errno : 0;
}

static void *read_ahead(void *context)
{
	struct relay *relay = context;
	bool more = true;

	for (size_t i = 0; more && !TEMP_FAILURE_RETRY(sem_wait(&relay->empty)) && !relay->closing;
	     i++) {
		struct chunk *chunk = &relay->chunks[i % CHUNKS];

		fill(chunk, relay->fd);
		more = chunk->size && !chunk->error;
		sem_post(&relay->full);
	}
	return NULL;
}

struct relay *relay_new(int fd)
{
	AUTO_FREE struct relay *relay = malloc(sizeof(*relay));

	if (!relay)
		return NULL;
	relay->fd = fd;
	relay->taken = 0;
	atomic_init(&relay->closing, false);
	sem_init(&relay->empty, 0, CHUNKS);
	sem_init(&relay->full, 0, 0);
	return thread_start(&relay->thread, read_ahead, relay) ? NULL : TAKE(relay);
}

void relay_free(struct relay *relay)
{
	if (!relay)
		return;
	relay->closing = true;
	sem_post(&relay->empty);
	pthread_join(relay->thread, NULL);
	sem_destroy(&relay->empty);
	sem_destroy(&relay->full);
	free(relay);
}

ssize_t relay_read(struct relay *relay, char *room)
{
	const struct chunk *chunk = &relay->chunks[relay->taken % CHUNKS];

	if (TEMP_FAILURE_RETRY(sem_wait(&relay->full)))
		return -1;
	if (chunk->error || !chunk->size) {
		sem_post(&relay->full); /* the end stays there */
		errno = chunk->error;
		return chunk->error ? -1 : 0;
	}

	ssize_t size = (ssize_t)chunk->size;
	memcpy(room, chunk->bytes, chunk->size);
	relay->taken++;
	sem_post(&relay->empty);
	return size;
}
