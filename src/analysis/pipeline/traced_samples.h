/*
 * A worker's short way for tracepoints, which come by the million. It takes only what needs no
 * decision, and stops at anything else: that goes the usual way, which also fills the caches. It is
 * inline so that the visitor's work on each sample hides the cache misses of later ones.
 *
 * A reader lasts for one call of a visitor's `traced`, on that worker's thread.
 */
#pragma once

#include "analysis/pipeline/worker.h"

/* A selected sample of a tracepoint, with nothing after its head but the tracepoint's data. */
struct traced_sample {
	uint64_t time;
	struct task_id task;
	uint32_t cpu, event_index;
	const struct thread_snapshot *snapshot;
	struct bytes raw;
};

/* The events that were met last, by the low bits of their ids. */
enum { RECENT_EVENTS = 16 };

struct recent_event {
	uint64_t id;
	uint32_t shown_as;
	bool is_known;
};

struct traced_reader {
	const struct record_ref *next, *end;
	const struct pipeline_worker *worker;
	struct recent_event *recent;
	/* Offsets in a record. */
	size_t id, tid, time, cpu, raw;
	uint64_t id_mask; /* 0 if samples have no id */
};

/* False unless it is a tracepoint whose samples have the fields of the worker's last one. */
bool traced_event_find(const struct pipeline_worker *worker, uint64_t id, struct recent_event *out);

static inline size_t traced_reader_left(const struct traced_reader *reader)
{
	return (size_t)(reader->end - reader->next);
}

/* False at the end, and at a record that must go the usual way. */
static ALWAYS_INLINE bool traced_reader_next(struct traced_reader *reader,
					     struct traced_sample *out)
{
	enum { PREFETCH_AHEAD = 32 };

	if (LIKELY(traced_reader_left(reader) > PREFETCH_AHEAD)) {
		__builtin_prefetch(reader->next[PREFETCH_AHEAD].at);
		__builtin_prefetch(reader->next[PREFETCH_AHEAD].at + 64);
	} else if (!traced_reader_left(reader)) {
		return false;
	}

	const uint8_t *at = reader->next->at;
	size_t size = load_u16(at + RECORD_SIZE_AT, false);
	if (UNLIKELY(load_u32(at, false) != RECORD_SAMPLE || size < reader->raw))
		return false;

	uint64_t id = load_u64(at + reader->id, false) & reader->id_mask;
	struct recent_event *event = &reader->recent[id % RECENT_EVENTS];
	if (UNLIKELY(event->id != id || !event->is_known) &&
	    !traced_event_find(reader->worker, id, event))
		return false;

	struct task_id task;
	memcpy(&task, at + reader->tid, sizeof(task));

	const struct cached_snapshot *cached =
		&reader->worker->snapshots[(uint32_t)task.tid % CACHED_SNAPSHOTS];
	*out = (struct traced_sample){
		.time = load_u64(at + reader->time, false),
		.task = task,
		.cpu = load_u32(at + reader->cpu, false),
		.event_index = event->shown_as,
		.snapshot = &cached->snapshot,
		.raw = { at + reader->raw, load_u32(at + reader->raw - sizeof(uint32_t), false) },
	};
	if (UNLIKELY(out->raw.size > size - reader->raw || out->time != reader->next->time ||
		     !snapshot_covers(&cached->snapshot, task, out->time) || !cached->selected))
		return false;
	reader->next++;
	return true;
}
