/*
 * A worker's short way for tracepoints, which come by the million. It takes only what needs no
 * decision, and stops at anything else: that goes the usual way, which also fills the caches.
 */
#include "analysis/pipeline/worker.h"

#define NEEDED_FIELDS (SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_RAW)
#define ID_FIELDS (SAMPLE_ID | SAMPLE_IDENTIFIER)
#define UNUSED_FIELDS (SAMPLE_IP | SAMPLE_PERIOD | SAMPLE_STREAM_ID)

/* The events that were met last, by the low bits of their ids. */
enum { RECENT_EVENTS = 16 };

struct recent_event {
	uint64_t id;
	uint32_t shown_as;
	bool is_known;
};

/* False unless it is a tracepoint whose samples have the fields of `type`. */
static bool find_event(const struct recording *recording, uint64_t id, uint64_t type,
		       struct recent_event *out)
{
	const uint32_t *index = recording->events.count == 1
					? &(const uint32_t){ 0 }
					: map_find(&recording->event_of_id, MAP_KEY(id));
	if (!index)
		return false;

	const struct recorded_event *event = &recording->events.items[*index];
	if (event->layout.type != type || event->attr.type != EVENT_TYPE_TRACEPOINT)
		return false;
	*out = (struct recent_event){ .id = id, .shown_as = event->shown_as, .is_known = true };
	return true;
}

static ALWAYS_INLINE bool read_traced(const struct pipeline_worker *worker,
				      struct recent_event *recent,
				      const struct sample_layout *layout, struct record_ref ref,
				      struct traced_sample *out)
{
	const uint8_t *body = ref.at + RECORD_HEADER_SIZE;
	size_t size = load_u16(ref.at + RECORD_SIZE_AT, false),
	       before_raw = RECORD_HEADER_SIZE + layout->head_size + sizeof(uint32_t);

	if (load_u32(ref.at, false) != RECORD_SAMPLE || size < before_raw)
		return false;

	uint64_t id = layout->type & ID_FIELDS ? load_u64(body + layout->id, false) : 0;
	struct recent_event *event = &recent[id % RECENT_EVENTS];
	if (UNLIKELY(event->id != id || !event->is_known) &&
	    !find_event(worker->recording, id, layout->type, event))
		return false;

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
	return out->raw.size <= size - before_raw && out->time == ref.time &&
	       snapshot_covers(&cached->snapshot, task, ref.time) && cached->selected;
}

static size_t gather(const struct pipeline_worker *worker, struct recent_event *recent,
		     const struct record_ref *refs, size_t count, struct traced_sample *out)
{
	enum { PREFETCH_AHEAD = 16 };
	const struct sample_layout layout = worker->ctx.event->layout;
	size_t taken = 0;

	for (; taken < MIN(count, MOST_ALIKE); taken++) {
		if (taken + PREFETCH_AHEAD < count) {
			__builtin_prefetch(refs[taken + PREFETCH_AHEAD].at);
			__builtin_prefetch(refs[taken + PREFETCH_AHEAD].at + 64);
		}
		if (!read_traced(worker, recent, &layout, refs[taken], &out[taken]))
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

	struct recent_event recent[RECENT_EVENTS] = { 0 };
	for (size_t count = MOST_ALIKE; count == MOST_ALIKE; *index += count) {
		count = gather(worker, recent, &refs[*index + 1], end - *index - 1, samples);
		if (count)
			TRY(visitor->traced(visitor->context, worker->ctx.worker, samples, count));
	}
	return NULL;
}
