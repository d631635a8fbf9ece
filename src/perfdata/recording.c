#include "perfdata/recording.h"

void recording_release(struct recording *recording)
{
	vec_for_each(event, &recording->events)
		vec_release(&event->ids);
	vec_release(&recording->events);
	map_release(&recording->event_of_id);
	trace_formats_free(recording->formats);
	error_free(recording->formats_error);
	arena_release(&recording->arena);
}

struct error *recording_read_formats(const struct recording *recording)
{
	struct recording *cache = (struct recording *)recording;

	if (!cache->formats && !cache->formats_error)
		cache->formats_error = trace_formats_read(cache->features[FEATURE_TRACING_DATA],
							  NULL, &cache->formats);
	return cache->formats
		       ? NULL
		       : error_new(cache->formats_error->kind, "%s", cache->formats_error->text);
}

struct error *recording_find_format(const struct recording *recording,
				    const struct event_attr *tracepoint,
				    const struct trace_format **out)
{
	TRY(recording_read_formats(recording));
	return trace_formats_find(recording->formats, tracepoint->config, out);
}

const struct trace_format *recording_format(const struct recording *recording,
					    const struct event_attr *attr)
{
	const struct trace_format *format = NULL;

	if (attr->type == EVENT_TYPE_TRACEPOINT && recording_has(recording, FEATURE_TRACING_DATA))
		error_free(recording_find_format(recording, attr, &format));
	return format;
}

/* The other byte order allots bit fields from the other end of each byte. */
static uint64_t read_flags(struct cursor *in)
{
	if (!in->swapped)
		return cursor_u64(in);

	uint64_t stored = __builtin_bswap64(cursor_u64(in)), flags = 0;
	for (unsigned bit = 0; bit < 64; bit++)
		flags |= (stored >> bit & 1) << (bit ^ 7);
	/* The precision is a two-bit number, whose bits the loop has exchanged. */
	if (__builtin_popcountll(flags & ATTR_PRECISE_MASK) == 1)
		flags ^= ATTR_PRECISE_MASK;
	return flags;
}

void attr_read(struct cursor *in, size_t size, struct event_attr *out)
{
	/* What an older attribute lacks reads as zero. */
	struct cursor fields = cursor_split(in, size);

	out->type = cursor_u32(&fields);
	out->size = cursor_u32(&fields);
	out->config = cursor_u64(&fields);
	out->period = cursor_u64(&fields);
	out->sample_type = cursor_u64(&fields);
	out->read_format = cursor_u64(&fields);
	out->flags = read_flags(&fields);
	out->wakeup = cursor_u32(&fields);
	out->breakpoint_type = cursor_u32(&fields);
	out->config1 = cursor_u64(&fields);
	out->config2 = cursor_u64(&fields);
	out->branch_sample_type = cursor_u64(&fields);
	out->user_regs = cursor_u64(&fields);
	out->user_stack_size = cursor_u32(&fields);
	out->clockid = (int32_t)cursor_u32(&fields);
	out->intr_regs = cursor_u64(&fields);
	out->aux_watermark = cursor_u32(&fields);
	out->max_stack = cursor_u16(&fields);
	out->spare = cursor_u16(&fields);
	out->aux_sample_size = cursor_u32(&fields);
	out->aux_action = cursor_u32(&fields);
	out->sig_data = cursor_u64(&fields);
	out->config3 = cursor_u64(&fields);
	out->config4 = cursor_u64(&fields);
}

struct error *recording_add_event(struct recording *recording, const struct event_attr *attr,
				  struct cursor ids)
{
	uint32_t index = (uint32_t)recording->events.count;

	if (index == MAX_EVENTS)
		return error_new(ERROR_LIMIT, "%s has more than %d events", recording->path,
				 MAX_EVENTS);

	struct recorded_event *event = vec_add(&recording->events);
	TRY_ALLOC(event);
	event->attr = *attr;
	event->leader = event->shown_as = index;
	sample_layout_init(&event->layout, attr);
	while (cursor_left(&ids) >= sizeof(uint64_t)) {
		uint64_t id = cursor_u64(&ids);
		size_t slot = id % COUNT_OF(recording->quick_ids);

		if (map_find(&recording->event_of_id, MAP_KEY(id)))
			continue;
		TRY_ALLOC(map_put(&recording->event_of_id, MAP_KEY(id), index) &&
			  vec_push(&event->ids, id));
		if (id) {
			recording->quick_ids[slot].id = id;
			recording->quick_ids[slot].event = index;
		}
	}
	return NULL;
}

bool recording_samples_have(const struct recording *recording, uint64_t fields)
{
	vec_for_each(event, &recording->events)
		if (event->attr.sample_type & fields)
			return true;
	return false;
}

uint32_t recording_event_with_id(const struct recording *recording, uint64_t id)
{
	const uint32_t *event = map_find(&recording->event_of_id, MAP_KEY(id));

	return event ? *event : KEY_NONE;
}

static __attribute__((noinline)) uint32_t search_any_record(const struct recording *recording,
							    const struct record *record)
{
	if (!recording->events.count)
		return KEY_NONE;

	/* All events keep the id at one offset, so the first one's layout finds it. */
	const struct sample_layout *layout = &recording->events.items[0].layout;
	struct cursor in = record->body;
	struct sample trailer;
	uint64_t id;

	if (!(layout->type & (SAMPLE_ID | SAMPLE_IDENTIFIER)))
		return 0;
	if (record->type == RECORD_SAMPLE) {
		cursor_skip(&in, layout->id);
		id = cursor_u64(&in);
	} else if (layout->trailer_size && layout->type & SAMPLE_IDENTIFIER) {
		cursor_skip(&in, cursor_left(&in) - MIN(cursor_left(&in), sizeof(id)));
		id = cursor_u64(&in);
	} else {
		id = sample_read_trailer(layout, record, &trailer) ? trailer.id : 0;
	}
	return id && recording->event_of_id.count ? recording_event_with_id(recording, id) : 0;
}

uint32_t recording_search_event(const struct recording *recording, const struct record *record)
{
	if (UNLIKELY(record->type != RECORD_SAMPLE || !recording->event_of_id.count))
		return search_any_record(recording, record);

	const struct sample_layout *layout = &recording->events.items[0].layout;
	if (UNLIKELY(!(layout->type & (SAMPLE_ID | SAMPLE_IDENTIFIER)) ||
		     cursor_left(&record->body) < layout->head_size))
		return search_any_record(recording, record);

	uint64_t id = load_u64(record->body.at + layout->id, record->body.swapped);
	size_t slot = id % COUNT_OF(recording->quick_ids);
	if (LIKELY(recording->quick_ids[slot].id == id))
		return recording->quick_ids[slot].event;
	return id ? recording_event_with_id(recording, id) : 0;
}
