#include "capture/rings.h"

#include <errno.h>

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "abi/records.h"
#include "capture/probe_heirs.h"

static size_t mapped_size(const struct rings *rings)
{
	return (size_t)getpagesize() + rings->size;
}

static void unmap_all(struct rings *rings)
{
	vec_for_each(ring, &rings->all)
		if (ring->control)
			munmap(TAKE(ring->control), mapped_size(rings));
}

void rings_release(struct rings *rings)
{
	unmap_all(rings);
	vec_for_each(ring, &rings->all)
		vec_release(&ring->writers);
	map_release(&rings->all);
	free(TAKE(rings->polls));
}

static MUST_USE struct error *assign_writers(struct rings *rings,
					     const struct opened_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		bool backward = events->list->events.items[i].attr.flags & ATTR_WRITE_BACKWARD;

		vec_for_each(descriptor, &events->of[i].descriptors) {
			struct ring *ring = map_find_or_put(
				&rings->all, MAP_KEY((uint64_t)descriptor->cpu, backward),
				(struct ring){ .cpu = descriptor->cpu, .backward = backward });

			TRY_ALLOC(ring && vec_push(&ring->writers, descriptor->fd));
		}
	}
	return NULL;
}

/* Returns 0, or an errno value with nothing mapped. */
static int map_all(struct rings *rings)
{
	vec_for_each(ring, &rings->all) {
		void *memory = NULL;
		int result = rings->system->map_event(rings->system, ring->writers.items[0],
						      mapped_size(rings), !ring->backward, &memory);
		if (result < 0) {
			unmap_all(rings);
			return -result;
		}
		ring->control = memory;
		ring->data = (const uint8_t *)memory + getpagesize();
	}
	return 0;
}

static MUST_USE struct error *join_writers(const struct system *system, const struct ring *ring)
{
	for (size_t i = 1; i < ring->writers.count; i++) {
		int result = system->control_event(system, ring->writers.items[i],
						   PERF_EVENT_IOC_SET_OUTPUT,
						   (uintptr_t)ring->writers.items[0]);
		/* Newer kernels refuse for a thread that has ended since. */
		if (result < 0 && result != -ENODEV && result != -ESRCH)
			return error_system(-result, "the events on CPU %d cannot share a buffer",
					    ring->cpu);
	}
	return NULL;
}

struct error *rings_open(struct rings *out, const struct opened_events *events, size_t size,
			 size_t least_size)
{
	*out = (struct rings){ .system = events->list->system, .events = events, .size = size };
	TRY(assign_writers(out, events));
	while ((out->map_failure = map_all(out))) {
		if ((out->map_failure != EPERM && out->map_failure != ENOMEM) ||
		    out->size <= least_size)
			return NULL;
		out->size /= 2;
	}
	out->polls = calloc(out->all.count + 1, sizeof(*out->polls));
	TRY_ALLOC(out->polls);
	for (size_t i = 0; i < out->all.count; i++) {
		TRY(join_writers(out->system, &out->all.items[i]));
		out->polls[i] = (struct pollfd){ .fd = out->all.items[i].writers.items[0],
						 .events = POLLIN };
	}
	return NULL;
}

/* Any writer reports on the whole ring, so one is polled, until its own tasks have ended. */
bool rings_note_hangups(struct rings *rings)
{
	bool any_left = false;

	for (size_t i = 0; i < rings->all.count; i++) {
		struct ring *ring = &rings->all.items[i];
		struct pollfd *poll = &rings->polls[i];

		if (poll->revents & ~POLLIN)
			ring->polled++;
		poll->fd =
			ring->polled < ring->writers.count ? ring->writers.items[ring->polled] : -1;
		poll->revents = 0;
		any_left |= poll->fd >= 0;
	}
	return any_left;
}

static void copy_out(const struct rings *rings, const struct ring *ring, uint64_t from, size_t size,
		     struct buffer *out)
{
	struct bytes pieces[2];

	ring_bytes(rings, ring, from, size, pieces);
	buffer_add(out, pieces[0].data, pieces[0].size);
	buffer_add(out, pieces[1].data, pieces[1].size);
}

/* Only where the records lie in one piece: the ring wraps seldom. */
static void copy_records(const struct rings *rings, const struct ring *ring, uint64_t from,
			 size_t size, struct buffer *out)
{
	struct bytes pieces[2];

	ring_bytes(rings, ring, from, size, pieces);
	if (rings->copy && !pieces[1].size)
		rings->copy(rings->copy_context, cursor_over(pieces[0].data, size, false), out);
	else
		copy_out(rings, ring, from, size, out);
}

static void drain_forward(const struct rings *rings, struct ring *ring, struct buffer *out)
{
	uint64_t head = ring_head(ring);
	uint64_t tail = ring->control->data_tail;

	if (head == tail)
		return;
	ring->was_full |= head - tail + MIN(RECORD_MAX_SIZE, rings->size / 2) > rings->size;
	copy_records(rings, ring, tail, MIN(head - tail, rings->size), out);
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

/* The oldest record may be partly overwritten; it is left out. */
static MUST_USE struct error *add_reversed(const struct buffer *newest_first, struct buffer *out)
{
	AUTO_VEC(struct bytes) records = { 0 };
	struct cursor in = cursor_over(newest_first->data, newest_first->size, false);

	while (cursor_left(&in) >= RECORD_HEADER_SIZE) {
		uint16_t size = load_u16(in.at + RECORD_SIZE_AT, false);
		const uint8_t *record = cursor_take(&in, size);

		if (!record || size < RECORD_HEADER_SIZE)
			break;
		TRY_ALLOC(vec_push(&records, (struct bytes){ record, size }));
	}
	for (size_t i = records.count; i > 0; i--)
		buffer_add(out, records.items[i - 1].data, records.items[i - 1].size);
	return NULL;
}

static void pause_ring(const struct rings *rings, const struct ring *ring, bool paused)
{
	if (!rings->never_pauses)
		rings->system->control_event(rings->system, ring->writers.items[0],
					     PERF_EVENT_IOC_PAUSE_OUTPUT, paused);
}

/* Copies what has come since *since, the newest first, and moves that on. */
static void copy_backward(const struct rings *rings, struct ring *ring, uint64_t *since,
			  struct buffer *out)
{
	uint64_t head = ring_head(ring), written = *since - head;

	copy_out(rings, ring, head, MIN(written, rings->size), out);

	/* What was written meanwhile has eaten into the oldest records, as may one under way. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);

	uint64_t late = head - ring_head(ring) +
			(rings->never_pauses ? MIN(RECORD_MAX_SIZE, rings->size / 8) : 0);
	out->size = MIN(out->size, rings->size - MIN(late, rings->size));
	ring->has_gap = out->size < written;
	*since = head;
}

static MUST_USE struct error *drain_backward(const struct rings *rings, struct ring *ring,
					     struct buffer *out)
{
	SCOPED(buffer) copy = { 0 };

	pause_ring(rings, ring, true);
	copy_backward(rings, ring, &ring->last_head, &copy);
	pause_ring(rings, ring, false);
	TRY_ALLOC(!copy.failed);
	return add_reversed(&copy, out);
}

struct error *ring_peek(const struct rings *rings, struct ring *ring, struct buffer *out)
{
	SCOPED(buffer) copy = { 0 };

	copy_backward(rings, ring, &ring->peeked_head, &copy);
	TRY_ALLOC(!copy.failed);
	probe_heirs_rename(rings->events->heirs, &copy, 0);
	return add_reversed(&copy, out);
}

struct rings_drain {
	struct rings *rings;
	struct buffer *chunks;
	bool snapshot;
};

static MUST_USE struct error *drain_one(void *context, size_t item, unsigned worker)
{
	const struct rings_drain *drain = context;
	struct ring *ring = &drain->rings->all.items[item];
	size_t before = drain->chunks[item].size;

	(void)worker;
	if (!ring->backward)
		drain_forward(drain->rings, ring, &drain->chunks[item]);
	else if (drain->snapshot)
		TRY(drain_backward(drain->rings, ring, &drain->chunks[item]));
	probe_heirs_rename(drain->rings->events->heirs, &drain->chunks[item], before);
	return drain->chunks[item].failed ? error_no_memory() : NULL;
}

struct error *rings_drain(struct rings *rings, struct buffer *chunks, bool snapshot,
			  struct pool *pool)
{
	struct rings_drain drain = { .rings = rings, .chunks = chunks, .snapshot = snapshot };

	if (pool)
		return pool_run(pool, rings->all.count, drain_one, &drain);
	for (size_t i = 0; i < rings->all.count; i++)
		TRY(drain_one(&drain, i, 0));
	return NULL;
}
