/*
 * A worker's short way for tracepoints, which come by the million. It takes only what needs no
 * decision, and stops at anything else: that goes the usual way, which also fills the caches.
 */
#include "analysis/pipeline/worker.h"

#define NEEDED_FIELDS (SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_RAW)
#define ID_FIELDS (SAMPLE_ID | SAMPLE_IDENTIFIER)
#define UNUSED_FIELDS (SAMPLE_IP | SAMPLE_PERIOD | SAMPLE_STREAM_ID)

static ALWAYS_INLINE bool read_traced(const struct pipeline_worker *worker,
				      const struct sample_layout *layout, struct record_ref ref,
				      struct traced_sample *out)
{
	const struct recording *recording = worker->recording;
	const uint8_t *body = ref.at + RECORD_HEADER_SIZE;
	size_t size = load_u16(ref.at + RECORD_SIZE_AT, false),
	       before_raw = RECORD_HEADER_SIZE + layout->head_size + sizeof(uint32_t);

	if (load_u32(ref.at, false) != RECORD_SAMPLE || size < before_raw)
		return false;

	const uint32_t *index = recording->events.count == 1
					? &(const uint32_t){ 0 }
					: map_find(&recording->event_of_id,
						   MAP_KEY(load_u64(body + layout->id, false)));
	if (!index)
		return false;

	const struct recorded_event *event = &recording->events.items[*index];
	struct task_id task = { (int32_t)load_u32(body + layout->tid, false),
				(int32_t)load_u32(body + layout->tid + sizeof(int32_t), false) };
	const struct cached_snapshot *cached =
		&worker->snapshots[(uint32_t)task.tid % CACHED_SNAPSHOTS];

	*out = (struct traced_sample){
		.time = load_u64(body + layout->time, false),
		.task = task,
		.cpu = load_u32(body + layout->cpu, false),
		.event_index = event->shown_as,
		.snapshot = &cached->snapshot,
		.raw = { ref.at + before_raw, load_u32(body + layout->head_size, false) },
	};
	return event->layout.type == layout->type && event->attr.type == EVENT_TYPE_TRACEPOINT &&
	       out->raw.size <= size - before_raw && out->time == ref.time &&
	       snapshot_covers(&cached->snapshot, task, ref.time) && cached->selected;
}

static size_t gather(const struct pipeline_worker *worker, const struct record_ref *refs,
		     size_t count, struct traced_sample *out)
{
	enum { PREFETCH_AHEAD = 16 };
	const struct sample_layout layout = worker->ctx.event->layout;
	size_t taken = 0;

	for (; taken < MIN(count, MOST_ALIKE); taken++) {
		if (taken + PREFETCH_AHEAD < count) {
			__builtin_prefetch(refs[taken + PREFETCH_AHEAD].at);
			__builtin_prefetch(refs[taken + PREFETCH_AHEAD].at + 64);
		}
		if (!read_traced(worker, &layout, refs[taken], &out[taken]))
			break;
	}
	return taken;
}

struct error *worker_visit_traced(const struct pipeline_worker *worker,
				  const struct visitor *visitor, const struct record_ref *refs,
				  size_t end, size_t *index)
{
	uint64_t type = worker->ctx.event->layout.type;
	struct traced_sample samples[MOST_ALIKE];

	if ((type & ~(ID_FIELDS | UNUSED_FIELDS)) != NEEDED_FIELDS ||
	    !(type & ID_FIELDS || worker->recording->events.count == 1) ||
	    worker->options->filter.side != SIDE_BOTH || worker->options->hide_interpreter)
		return NULL;
	for (size_t count = MOST_ALIKE; count == MOST_ALIKE; *index += count) {
		count = gather(worker, &refs[*index + 1], end - *index - 1, samples);
		if (count)
			TRY(visitor->traced(visitor->context, worker->ctx.worker, samples, count));
	}
	return NULL;
}
