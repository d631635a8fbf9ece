#include "perfdata/describe.h"

#include <time.h>

#include "base/clock.h"
#include "perfdata/compose.h"

struct buffer *payloads_set(struct payloads *payloads, enum feature feature)
{
	assert(feature < FEATURE_LIMIT);
	payloads->has[feature] = true;
	payloads->of[feature].size = 0;
	return &payloads->of[feature];
}

void payloads_release(struct payloads *payloads)
{
	for (size_t i = 0; i < FEATURE_LIMIT; i++) {
		buffer_release(&payloads->of[i]);
		payloads->has[i] = false;
	}
}

uint32_t written_attr_size(struct written_events events)
{
	uint32_t size = ATTR_SIZE_PORTABLE;

	for (size_t i = 0; i < events.count; i++)
		size = MAX(size, attr_least_size(&events.items[i].attr));
	return size;
}

void write_attr(struct buffer *out, const struct event_attr *attr, uint32_t size)
{
	struct event_attr sized = *attr;

	assert(size <= sizeof(sized));
	sized.size = size;
	buffer_add(out, &sized, size);
}

void write_feature_text(struct buffer *out, const char *text)
{
	/* perf supposes this padding when it works out whether a topology has core ids. */
	enum { TEXT_ALIGNMENT = 64 };
	size_t length = strlen(text), padded = align_up(length + 1, TEXT_ALIGNMENT);

	buffer_u32(out, (uint32_t)padded);
	buffer_text(out, text);
	buffer_repeat(out, '\0', padded - length);
}

void describe_events(struct written_events events, size_t most_ids, struct buffer *out)
{
	uint32_t attr_size = written_attr_size(events);

	buffer_u32(out, (uint32_t)events.count);
	buffer_u32(out, attr_size);
	for (size_t i = 0; i < events.count; i++) {
		const struct written_event *event = &events.items[i];
		size_t id_count = MIN(event->id_count, most_ids);

		write_attr(out, &event->attr, attr_size);
		buffer_u32(out, (uint32_t)id_count);
		write_feature_text(out, event->name ? event->name : "");
		buffer_add(out, event->ids, id_count * sizeof(*event->ids));
	}
}

void describe_groups(struct written_events events, struct payloads *payloads)
{
	uint32_t groups = 0;

	for (size_t i = 0; i < events.count; i++)
		groups += events.items[i].members > 1;
	if (!groups)
		return;

	struct buffer *out = payloads_set(payloads, FEATURE_GROUP_DESC);
	buffer_u32(out, groups);
	for (size_t i = 0; i < events.count; i++) {
		const struct written_event *event = &events.items[i];

		if (event->members <= 1)
			continue;
		write_feature_text(out, event->group_name ? event->group_name : "{anon_group}");
		buffer_u32(out, (uint32_t)i);
		buffer_u32(out, (uint32_t)event->members);
	}
}

void describe_command_line(char **words, size_t hidden, struct payloads *payloads)
{
	struct buffer *out = payloads_set(payloads, FEATURE_CMDLINE);
	uint32_t count = 0;

	while (words[count])
		count++;
	count -= (uint32_t)MIN(hidden, count);
	buffer_u32(out, count + !!hidden);
	for (uint32_t i = 0; i < count; i++)
		write_feature_text(out, words[i]);
	if (hidden)
		write_feature_text(out, "[arguments left out]");
}

void describe_clock(clockid_t clock, struct payloads *payloads)
{
	enum { CLOCK_DATA_VERSION = 1 };
	struct timespec resolution, wall, own;

	if (clock_getres(clock, &resolution) || clock_gettime(CLOCK_REALTIME, &wall) ||
	    clock_gettime(clock, &own))
		return;
	buffer_u64(payloads_set(payloads, FEATURE_CLOCKID), timespec_ns(resolution));

	struct buffer *out = payloads_set(payloads, FEATURE_CLOCK_DATA);
	buffer_u32(out, CLOCK_DATA_VERSION);
	buffer_u32(out, (uint32_t)clock);
	buffer_u64(out, timespec_ns(wall));
	buffer_u64(out, timespec_ns(own));
}

void describe_build_id(const struct build_id_record *entry, struct buffer *out)
{
	size_t start = record_begin(out, RECORD_BUILD_ID, entry->mode | MISC_BUILD_ID_SIZE);

	buffer_u32(out, (uint32_t)entry->pid);
	buffer_add(out, entry->build_id.bytes, BUILD_ID_MAX);
	buffer_add(out, (uint8_t[4]){ entry->build_id.size }, 4);
	write_padded_text(out, entry->path);
	record_end(out, start);
}
