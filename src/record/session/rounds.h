/*
 * A round is one pass over all rings, with a chunk of records from each. This is the queue that
 * takes rounds from one thread to another: the sender gets a blank round, fills it and sends it;
 * the receiver owns it from then on, and recycles it. Any thread may call these, but only one at a
 * time may wait.
 */
#pragma once

#include "base/buffer.h"
#include "base/thread.h"
#include "perfdata/record.h"

struct round {
	struct round *next;
	bool ends_file; /* --switch-output is to start a new file after it */
	bool written; /* already, by the early writer */
	bool forks_noted; /* by the duplicate filter */
	struct finished_file *finished; /* on the way to the embed thread: a file that ends here */
	uint64_t drained_at; /* by monotonic_now */
	size_t size; /* of all chunks */
	size_t memory; /* as counted in the backlog */
	size_t chunk_count;
	struct buffer chunks[]; /* one for each ring */
};

/* For whole records that the kernel or the recorder has made. */
static inline bool next_record(struct cursor *chunk, struct record *out)
{
	if (cursor_left(chunk) < RECORD_HEADER_SIZE)
		return false;

	const uint8_t *at = chunk->at;
	uint16_t size = load_u16(at + RECORD_SIZE_AT, false);
	if (size < RECORD_HEADER_SIZE || !cursor_take(chunk, size))
		return false;
	*out = record_at(at, false);
	return true;
}

static inline struct cursor records_in(const struct buffer *chunk)
{
	return cursor_over(chunk->data, chunk->size, false);
}

/* Declares `name` as each struct record of the buffer in turn. */
#define chunk_for_each(name, chunk)                                                \
	for (struct cursor name##_in = records_in(chunk); cursor_left(&name##_in); \
	     name##_in.at = name##_in.end)                                         \
		for (struct record name; next_record(&name##_in, &name);)

/* Appends the record as it is. */
static inline void copy_record(struct buffer *out, const struct record *record)
{
	buffer_add(out, record->body.at - RECORD_HEADER_SIZE,
		   RECORD_HEADER_SIZE + cursor_left(&record->body));
}

struct rounds {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t chunk_count;
	struct round *first, *last, *spare;
	size_t spare_count;
	size_t backlog; /* the memory of the queued rounds */
	bool closed, peeking_stopped;
};

void rounds_init(struct rounds *rounds, size_t chunk_count);
void rounds_release(struct rounds *rounds);

/* An empty round, or NULL without memory. */
struct round *rounds_blank(struct rounds *rounds);
/* Whether the backlog is at its limit. Leave the rings then: the kernel counts what they drop. */
bool rounds_are_full(struct rounds *rounds);
void rounds_send(struct rounds *rounds, struct round *round);
/* Sends it without waking the receiver: rounds_send or rounds_close must follow. */
void rounds_queue(struct rounds *rounds, struct round *round);
void rounds_close(struct rounds *rounds);
/* Waits for the next. NULL once they are closed and all received. */
struct round *rounds_receive(struct rounds *rounds);
/*
 * Waits for the round that was sent after `last`, or for the first if that is NULL, and leaves it
 * in the queue. Nobody may receive meanwhile. NULL if none will come, or peeking has been stopped.
 */
struct round *rounds_peek(struct rounds *rounds, const struct round *last);
/* Frees the spare memory of a round that is still in the queue. Its records may move. */
void rounds_shrink(struct rounds *rounds, struct round *round);
/* Waits that long, unless peeking is stopped before. */
void rounds_pause_peeking(struct rounds *rounds, uint64_t nanoseconds);
void rounds_stop_peeking(struct rounds *rounds);
/* `round` may be NULL. */
void rounds_recycle(struct rounds *rounds, struct round *round);
