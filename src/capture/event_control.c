/* Starts, stops and reads events that are open. */
#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/text.h"
#include "capture/probe_heirs.h"
#include "capture/spares.h"

void descriptor_switch(const struct opened_events *events, const struct descriptor *descriptor,
		       bool on)
{
	const struct system *system = events->list->system;

	system->control_event(system, descriptor->fd,
			      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void opened_event_enable(const struct opened_events *events, size_t index, bool enable)
{
	struct opened_event *leader = &events->of[events->list->events.items[index].leader];

	probe_heirs_enable(events->heirs, index, enable);
	if (spares_are_wanted(events, index))
		leader->paused = !enable;
	/* A second pass reaches the children that were born during the first. */
	for (unsigned pass = 0; pass <= events->target->inherit; pass++)
		vec_for_each(descriptor, &leader->descriptors)
			descriptor_switch(events, descriptor, enable && !descriptor->is_spare);
}

bool opened_events_enable(const struct opened_events *events, const char *name, bool enable)
{
	bool found = false;

	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->list->events.items[i];

		if (name ? text_equal(event->name, name) : event->leader == i) {
			opened_event_enable(events, i, enable);
			found = true;
		}
	}
	return found;
}

/* How many of its group's open events come before the one at `index`. */
static size_t place_in_group(const struct opened_events *events, size_t index)
{
	size_t place = 0;

	for (size_t i = events->list->events.items[index].leader; i < index; i++)
		place += events->of[i].descriptors.count != 0;
	return place;
}

bool descriptor_read(const struct opened_events *events, size_t index,
		     const struct descriptor *descriptor, struct counter_reading *out)
{
	enum { LARGEST_READ = 16 * KIB }; /* the kernel's limit on a group */
	const struct system *system = events->list->system;
	uint64_t format = events->list->events.items[index].attr.read_format;
	uint8_t bytes[LARGEST_READ];
	ssize_t got = system->read_event(system, descriptor->fd, bytes, sizeof(bytes));
	struct cursor in = cursor_over(bytes, got > 0 ? (size_t)got : 0, false);

	*out = (struct counter_reading){ .value = cursor_u64(&in) };
	out->enabled = format & READ_TIME_ENABLED ? cursor_u64(&in) : 0;
	out->running = format & READ_TIME_RUNNING ? cursor_u64(&in) : 0;
	if (format & READ_GROUP) {
		size_t words = 1 + !!(format & READ_ID) + !!(format & READ_LOST);

		cursor_skip(&in, place_in_group(events, index) * words * sizeof(uint64_t));
		out->value = cursor_u64(&in);
	}
	cursor_skip(&in, format & READ_ID ? sizeof(uint64_t) : 0);
	out->lost = format & READ_LOST ? cursor_u64(&in) : 0;
	return !in.overrun;
}

bool opened_event_read(const struct opened_events *events, size_t index,
		       const struct descriptor *descriptor, struct counter_reading *out)
{
	if (!descriptor_read(events, index, descriptor, out))
		return false;
	probe_heirs_read(events->heirs, descriptor, out);
	return true;
}

uint64_t descriptor_id(const struct system *system, const struct descriptor *descriptor)
{
	uint64_t id = 0;

	system->control_event(system, descriptor->fd, PERF_EVENT_IOC_ID, (uintptr_t)&id);
	return id;
}
