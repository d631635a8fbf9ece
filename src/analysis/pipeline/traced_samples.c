#include "analysis/pipeline/traced_samples.h"

#define NEEDED_FIELDS (SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_RAW)
#define ID_FIELDS (SAMPLE_ID | SAMPLE_IDENTIFIER)
#define UNUSED_FIELDS (SAMPLE_IP | SAMPLE_PERIOD | SAMPLE_STREAM_ID)

bool traced_event_find(const struct pipeline_worker *worker, uint64_t id, struct recent_event *out)
{
	const struct recording *recording = worker->recording;
	const uint32_t *index = recording->events.count == 1
					? &(const uint32_t){ 0 }
					: map_find(&recording->event_of_id, MAP_KEY(id));
	if (!index)
		return false;

	const struct recorded_event *event = &recording->events.items[*index];
	if (event->layout.type != worker->ctx.event->layout.type ||
	    event->attr.type != EVENT_TYPE_TRACEPOINT)
		return false;
	*out = (struct recent_event){ .id = id, .shown_as = event->shown_as, .is_known = true };
	return true;
}

struct error *worker_visit_traced(const struct pipeline_worker *worker,
				  const struct visitor *visitor, const struct record_ref *refs,
				  size_t end, size_t *index)
{
	const struct sample_layout *layout = &worker->ctx.event->layout;
	uint64_t type = layout->type;

	if ((type & ~(ID_FIELDS | UNUSED_FIELDS)) != NEEDED_FIELDS ||
	    !(type & ID_FIELDS || worker->recording->events.count == 1) ||
	    worker->options->filter.side != SIDE_BOTH || worker->options->hide_interpreter)
		return NULL;

	struct recent_event recent[RECENT_EVENTS] = { 0 };
	struct traced_reader reader = {
		.next = &refs[*index + 1],
		.end = &refs[end],
		.worker = worker,
		.recent = recent,
		.id = type & ID_FIELDS ? RECORD_HEADER_SIZE + layout->id : 0,
		.tid = RECORD_HEADER_SIZE + layout->tid,
		.time = RECORD_HEADER_SIZE + layout->time,
		.cpu = RECORD_HEADER_SIZE + layout->cpu,
		.raw = RECORD_HEADER_SIZE + layout->head_size + sizeof(uint32_t),
		.id_mask = type & ID_FIELDS ? UINT64_MAX : 0,
	};

	TRY(visitor->traced(visitor->context, worker->ctx.worker, &reader));
	*index = (size_t)(reader.next - refs) - 1;
	return NULL;
}
