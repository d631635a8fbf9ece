#include "stream/links.h"

struct kept_chain {
	uint8_t *record;
	uint64_t time, last_window;
	uint32_t size;
};

void links_init(struct links *links, const struct recording *recording)
{
	vec_for_each(event, &recording->events) {
		links->reads_counters |=
			event->attr.sample_type & SAMPLE_READ && event->attr.read_format & READ_ID;
		links->defers_chains |= !!(event->attr.flags & ATTR_DEFER_CALLCHAIN);
	}
}

void links_release(struct links *links)
{
	map_release(&links->last_values);
	vec_for_each(chain, &links->chains)
		free(chain->record);
	map_release(&links->chains);
}

struct error *links_keep_chain(struct links *links, const struct framed_record *framed,
			       bool swapped, int32_t tid, uint64_t time)
{
	struct record record = record_at(framed->at, swapped);
	uint64_t key[] = { (uint32_t)tid, cursor_u64(&record.body) };

	if (map_find(&links->chains, key))
		return NULL;

	AUTO_FREE uint8_t *copy = malloc(framed->size);
	struct kept_chain *chain = copy ? map_add(&links->chains, key, NULL) : NULL;
	TRY_ALLOC(chain);
	memcpy(copy, framed->at, framed->size);
	*chain = (struct kept_chain){ .record = TAKE(copy), .time = time, .size = framed->size };
	links->waiting_bytes += framed->size;
	return NULL;
}

struct decoded_sample {
	const struct recorded_event *event;
	struct sample sample;
	struct sample_tail tail;
};

static bool decode(const struct recording *recording, const uint8_t *at, struct decoded_sample *out)
{
	struct record record = record_at(at, recording->swapped);
	uint32_t event =
		record.type == RECORD_SAMPLE ? recording_event_of(recording, &record) : KEY_NONE;

	if (event == KEY_NONE)
		return false;
	out->event = &recording->events.items[event];
	return sample_read(&out->event->layout, &record, &out->sample) &&
	       sample_read_tail(&out->event->layout, &record, &out->tail);
}

/* False if the sample's chain is not deferred. */
static bool find_chain(const struct links *links, const struct decoded_sample *decoded,
		       const uint8_t **out)
{
	struct cursor chain = decoded->tail.callchain;

	if (cursor_left(&chain) < 2 * sizeof(uint64_t))
		return false;
	cursor_skip(&chain, cursor_left(&chain) - 2 * sizeof(uint64_t));
	if (cursor_u64(&chain) != CONTEXT_USER_DEFERRED)
		return false;

	uint64_t key[] = { (uint32_t)decoded->sample.tid, cursor_u64(&chain) };
	const struct kept_chain *kept = map_find(&links->chains, key);
	*out = kept ? kept->record : NULL;
	return true;
}

uint64_t links_oldest_waiting(const struct links *links, const struct recording *recording,
			      const struct record_refs *samples, uint64_t since)
{
	uint64_t oldest = UINT64_MAX;

	vec_for_each(ref, &samples->list) {
		struct decoded_sample decoded;
		const uint8_t *chain;

		if (ref->time >= since && ref->time < oldest &&
		    decode(recording, ref->at, &decoded) && find_chain(links, &decoded, &chain) &&
		    !chain)
			oldest = ref->time;
	}
	return oldest;
}

/* A chain comes after its samples, so it is done with once its own time has passed. */
static MUST_USE struct error *drop_old_chains(struct links *links, uint64_t time)
{
	SCOPED(keyset) cookies = links->chains.keys;
	size_t kept = 0;
	bool failed = false;

	links->chains.keys = (struct keyset){ 0 };
	links->windows++;
	for (uint32_t i = 0; i < links->chains.count; i++) {
		struct kept_chain chain = links->chains.items[i];

		if (!chain.last_window && chain.time <= time) {
			chain.last_window = links->windows;
			links->waiting_bytes -= chain.size;
		}

		bool old = chain.last_window && chain.last_window + 1 < links->windows;
		if (!old &&
		    keyset_add(&links->chains.keys, keyset_key(&cookies, i, 2), 2) != KEY_NONE) {
			links->chains.items[kept++] = chain;
			continue;
		}
		failed |= !old;
		free(chain.record);
	}
	links->chains.count = kept;
	return failed ? error_no_memory() : NULL;
}

static MUST_USE struct error *add_readings(struct links *links, const struct recording *recording,
					   const struct decoded_sample *decoded,
					   struct window *window)
{
	uint64_t format = decoded->event->attr.read_format;
	size_t times = sizeof(uint64_t) * (size_t)__builtin_popcountll(
						  format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
	bool group = format & READ_GROUP, per_thread = decoded->event->attr.flags & ATTR_INHERIT;
	struct cursor in = decoded->tail.counters;

	if (group)
		cursor_skip(&in, sizeof(uint64_t) + times);
	while (cursor_left(&in)) {
		uint64_t value = cursor_u64(&in);

		cursor_skip(&in, group ? 0 : times);
		uint64_t key[] = { cursor_u64(&in),
				   per_thread ? (uint32_t)decoded->sample.tid : 0 };
		cursor_skip(&in, format & READ_LOST ? sizeof(uint64_t) : 0);

		uint32_t event = recording_event_with_id(recording, key[0]);
		if (event == KEY_NONE)
			continue;

		uint64_t *last = map_add(&links->last_values, key, NULL);
		TRY_ALLOC(last);

		/* A total that falls belongs to a new thread with an old thread's id. */
		uint64_t rise = value >= *last ? value - *last : value;
		*last = value;
		if (rise)
			TRY_ALLOC(vec_push(&window->readings, (struct reading){ rise, event }));
	}
	return NULL;
}

struct error *links_make(struct links *links, const struct recording *recording,
			 struct window *window, uint64_t time)
{
	window->links.count = window->readings.count = 0;
	TRY(drop_old_chains(links, time));
	vec_for_each(ref, &window->items.list) {
		struct sample_link link = { .first_reading = window->readings.count };
		struct decoded_sample decoded;

		if (decode(recording, ref->at, &decoded)) {
			if (find_chain(links, &decoded, &link.user_chain) && !link.user_chain)
				links->chains_missed++;
			if (decoded.event->attr.read_format & READ_ID)
				TRY(add_readings(links, recording, &decoded, window));
		}
		link.reading_count = window->readings.count - link.first_reading;
		TRY_ALLOC(vec_push(&window->links, link));
	}
	return NULL;
}
