/*
 * The kernel's ring buffers: one for each CPU, shared by all the events there. The struct owns the
 * mappings; the opened events own the descriptors, and outlive it. One thread at a time drains the
 * rings, and one polls them.
 */
#pragma once

#include <linux/perf_event.h>
#include <poll.h>

#include "base/cursor.h"
#include "base/map.h"
#include "base/pool.h"
#include "capture/opened_events.h"

struct ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	int cpu;
	bool backward; /* the kernel overwrites the oldest records, and never waits for us */
	bool was_full; /* or too nearly so for the largest record */
	/* Of a backward ring. */
	bool has_gap; /* before what was last read or peeked at, since records were overwritten */
	uint64_t last_head, peeked_head; /* up to here it has been read, and peeked at */
	VEC(int) writers; /* descriptors; the first is the one mapped */
	size_t polled; /* the first writer whose tasks have not all ended */
};

struct rings {
	const struct system *system;
	MAP(struct ring) all; /* by CPU and direction */
	struct pollfd *polls; /* one for each ring, and a spare one; see rings_note_hangups */
	size_t size; /* of each ring's data */
	/* May be NULL. It appends whole records of a forward ring, and may leave bytes out. */
	void (*copy)(const void *context, struct cursor records, struct buffer *out);
	const void *copy_context;
	const struct opened_events *events;
	bool never_pauses; /* for a snapshot: that then loses old records, and no new ones */
	int map_failure; /* an errno value, for explain/ */
};

/*
 * Maps rings of `size` bytes, a power of two, or of half that and so on down to `least_size` where
 * locked memory is short. If even that fails, `map_failure` says why. Release *out in any case.
 */
MUST_USE struct error *rings_open(struct rings *out, const struct opened_events *events,
				  size_t size, size_t least_size);
/* `size` stays as it is. */
void rings_release(struct rings *rings);

/* How far the kernel has written. This and ring_bytes are async-signal-safe. */
static inline uint64_t ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* `size` bytes from a position on, in two pieces: up to the ring's end, and from its start. */
static inline void ring_bytes(const struct rings *rings, const struct ring *ring, uint64_t from,
			      size_t size, struct bytes out[static 2])
{
	size_t offset = from & (rings->size - 1), first = MIN(size, rings->size - offset);

	out[0] = (struct bytes){ ring->data + offset, first };
	out[1] = (struct bytes){ ring->data, size - first };
}

/* After a poll of `polls`. Returns whether any task that writes to a ring is left. */
bool rings_note_hangups(struct rings *rings);

/*
 * Moves each ring's records, oldest first, to the end of its chunk. Backward rings are left alone
 * unless this is a `snapshot`. The pool may be NULL.
 */
MUST_USE struct error *rings_drain(struct rings *rings, struct buffer *chunks, bool snapshot,
				   struct pool *pool);
/* Appends what is new in a backward ring since the last call, and leaves it for a snapshot. */
MUST_USE struct error *ring_peek(const struct rings *rings, struct ring *ring, struct buffer *out);
