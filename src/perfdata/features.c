/* Reads a recording's features, and the records that stand for them in a pipe, into its events. */
#include "abi/event_update.h"
#include "perfdata/branch_depth.h"
#include "perfdata/recording.h"

const char *feature_text(struct cursor *in)
{
	struct cursor field = cursor_split(in, cursor_u32(in));

	return cursor_text(&field);
}

const char *recording_text(const struct recording *recording, enum feature feature)
{
	struct cursor in = recording_feature(recording, feature);
	const char *text = feature_text(&in);

	return *text ? text : NULL;
}

const char *recording_pmu_name(const struct recording *recording, uint32_t type)
{
	struct cursor in = recording_feature(recording, FEATURE_PMU_MAPPINGS);

	for (uint32_t left = cursor_u32(&in); left && !in.overrun; left--) {
		uint32_t listed = cursor_u32(&in);
		const char *name = feature_text(&in);

		if (listed == type && !in.overrun)
			return name;
	}
	return NULL;
}

const char *recording_pmu_of(const struct recording *recording, const struct event_attr *attr)
{
	uint32_t type = attr->type;

	/* On a hybrid processor, the high half of a generic event's config is its PMU's type. */
	if (type == EVENT_TYPE_HARDWARE || type == EVENT_TYPE_CACHE)
		type = (uint32_t)(attr->config >> 32) ?: EVENT_TYPE_RAW;
	return recording_pmu_name(recording, type);
}

uint64_t recording_unknown_features(const struct recording *recording)
{
	uint64_t count = recording->features_past_limit;

	for (unsigned feature = FEATURE_LAST_OF_PERF + 1; feature < FEATURE_LIMIT; feature++)
		count += feature != FEATURE_NAMES && feature != FEATURE_RUNS &&
			 feature != FEATURE_CPU_USE && feature != FEATURE_COMMAND_LINES &&
			 feature != FEATURE_CALLS && feature != FEATURE_MARKERS &&
			 feature != FEATURE_CLUSTERS && recording_has(recording, feature);
	return count;
}

static void name_events(struct recording *recording)
{
	struct cursor in = recording_feature(recording, FEATURE_EVENT_DESC);
	uint32_t count = cursor_u32(&in), attr_size = cursor_u32(&in);

	for (uint32_t i = 0; i < count; i++) {
		cursor_skip(&in, attr_size);

		uint32_t id_count = cursor_u32(&in);
		const char *name = feature_text(&in);
		struct cursor ids = cursor_split_array(&in, id_count, sizeof(uint64_t));
		if (in.overrun)
			return;

		uint32_t index =
			id_count ? recording_event_with_id(recording, cursor_u64(&ids)) : KEY_NONE;
		if (index == KEY_NONE)
			index = i;
		if (index < recording->events.count && *name &&
		    !recording->events.items[index].name)
			recording->events.items[index].name = name;
	}
}

static void group_events(struct recording *recording)
{
	struct cursor in = recording_feature(recording, FEATURE_GROUP_DESC);
	uint64_t first_free = 0;

	for (uint32_t groups = cursor_u32(&in); groups; groups--) {
		const char *name = feature_text(&in);
		uint32_t leader = cursor_u32(&in), size = cursor_u32(&in);

		if (in.overrun || !size || leader < first_free ||
		    (uint64_t)leader + size > recording->events.count)
			return;
		first_free = leader + size;
		recording->events.items[leader].group_size = size;
		recording->events.items[leader].group_name =
			strcmp(name, "{anon_group}") != 0 ? name : NULL;
		for (uint32_t member = leader; member < first_free; member++)
			recording->events.items[member].leader = leader;
	}
}

void recording_apply_features(struct recording *recording)
{
	name_events(recording);
	group_events(recording);
	vec_for_each(event, &recording->events)
		if (event->attr.branch_sample_type & BRANCH_CALL_STACK)
			event->branch_depth = branch_depth_of(recording, &event->attr);
}

static MUST_USE struct error *absorb_attr(struct recording *recording, struct cursor in)
{
	struct cursor ahead = in;
	struct event_attr attr;

	cursor_u32(&ahead);
	uint32_t size = cursor_u32(&ahead);
	attr_read(&in, size ? size : ATTR_SIZE_OLDEST, &attr);
	if (in.overrun || (size && size < ATTR_SIZE_OLDEST))
		return error_new(ERROR_DAMAGED, "%s: the description of event %zu is damaged",
				 recording->path, recording->events.count + 1);
	return recording_add_event(recording, &attr, in);
}

static MUST_USE struct error *keep_feature(struct recording *recording, uint64_t feature,
					   const uint8_t *data, size_t size)
{
	recording->features_past_limit += feature >= FEATURE_LIMIT && size;
	if (feature >= FEATURE_LIMIT || !size || recording_has(recording, feature))
		return NULL;
	recording->features[feature] =
		(struct bytes){ arena_copy(&recording->arena, data, size), size };
	TRY_ALLOC(recording->features[feature].data);
	return NULL;
}

static MUST_USE struct error *keep_text(struct recording *recording, struct cursor in,
					const char **out)
{
	size_t length = strnlen((const char *)in.at, cursor_left(&in));

	if (length) {
		*out = arena_copy(&recording->arena, in.at, length);
		TRY_ALLOC(*out);
	}
	return NULL;
}

static MUST_USE struct error *absorb_update(struct recording *recording, struct cursor in)
{
	uint64_t kind = cursor_u64(&in);
	uint32_t index = recording_event_with_id(recording, cursor_u64(&in));

	if (index == KEY_NONE)
		return NULL;

	struct recorded_event *event = &recording->events.items[index];
	if (kind == UPDATE_NAME || kind == UPDATE_UNIT)
		return keep_text(recording, in, kind == UPDATE_NAME ? &event->name : &event->unit);
	if (kind == UPDATE_SCALE) {
		uint64_t bits = cursor_u64(&in);

		memcpy(&event->scale, &bits, sizeof(bits));
	}
	return NULL;
}

/* Old pipes name events by their config. */
static MUST_USE struct error *absorb_event_type(struct recording *recording, struct cursor in)
{
	uint64_t config = cursor_u64(&in);

	vec_for_each(event, &recording->events)
		if (!event->name && event->attr.config == config)
			return keep_text(recording, in, &event->name);
	return NULL;
}

static void absorb_id_index(struct recording *recording, struct cursor in)
{
	enum { ENTRY_BYTES = 32, INDEX_AND_CPU = 16 };
	uint64_t count = cursor_u64(&in);
	struct cursor entries = cursor_split_array(&in, count, ENTRY_BYTES);

	while (cursor_left(&entries)) {
		uint32_t index = recording_event_with_id(recording, cursor_u64(&entries));

		cursor_skip(&entries, INDEX_AND_CPU);

		bool has_task = (int32_t)cursor_u64(&entries) >= 0;
		if (index == KEY_NONE)
			continue;
		recording->events.items[index].on_tasks += has_task;
		recording->events.items[index].on_whole_cpus += !has_task;
	}
}

struct error *recording_absorb(struct recording *recording, const struct record *record,
			       struct bytes payload)
{
	struct cursor in = record->body;

	switch (record->type) {
	case RECORD_ATTR:
		return absorb_attr(recording, in);
	case RECORD_EVENT_UPDATE:
		return absorb_update(recording, in);
	case RECORD_EVENT_TYPE:
		return absorb_event_type(recording, in);
	case RECORD_ID_INDEX:
		absorb_id_index(recording, in);
		return NULL;
	case RECORD_TRACING_DATA:
	case RECORD_ANDROID_TRACING_DATA:
		if (!payload.size) {
			struct cursor inside = cursor_split(&in, cursor_u32(&in));

			payload = cursor_rest(&inside);
		}
		return keep_feature(recording, FEATURE_TRACING_DATA, payload.data, payload.size);
	case RECORD_FEATURE: {
		uint64_t feature = cursor_u64(&in);

		return keep_feature(recording, feature, in.at, cursor_left(&in));
	}
	default:
		return NULL;
	}
}
