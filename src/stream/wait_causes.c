#include "stream/wait_causes.h"

#include "abi/off_cpu.h"
#include "base/text.h"

/* In sched_switch's prev_state. Higher bits mark a preemption, and before Linux 4.14 an idler. */
enum { STATE_UNINTERRUPTIBLE = 0x2, STATE_ANY_SLEEP = 0xff, STATE_OLD_IDLE = 0x400 };
/* In common_flags. */
enum { IN_HARD_INTERRUPT = 0x08, IN_SOFT_INTERRUPT = 0x10, IN_NMI = 0x40 };

static uint32_t find_tracepoint(const struct recording *recording, const char *name)
{
	vec_for_each(event, &recording->events)
		if (event->attr.type == EVENT_TYPE_TRACEPOINT && text_starts(event->name, name))
			return (uint32_t)(event - recording->events.items);
	return KEY_NONE;
}

static bool find_field(const struct recording *recording, uint32_t event, const char *name,
		       const struct trace_field **out)
{
	const struct trace_format *format =
		recording_format(recording, &recording->events.items[event].attr);

	*out = format ? trace_format_field(format, name) : NULL;
	return *out;
}

bool wait_causes_find(const struct recording *recording, struct wait_causes *out)
{
	uint32_t handovers = find_tracepoint(recording, HANDOVER_EVENT_NAME),
		 wakeups = find_tracepoint(recording, WAKEUP_EVENT_NAME);

	*out = (struct wait_causes){ .handovers = handovers, .wakeups = wakeups };
	return handovers != KEY_NONE && wakeups != KEY_NONE &&
	       find_field(recording, handovers, "prev_pid", &out->from_id) &&
	       find_field(recording, handovers, "prev_comm", &out->from_name) &&
	       find_field(recording, handovers, "prev_state", &out->from_state) &&
	       find_field(recording, handovers, "next_pid", &out->to_id) &&
	       find_field(recording, handovers, "next_comm", &out->to_name) &&
	       find_field(recording, wakeups, "pid", &out->woken) &&
	       find_field(recording, wakeups, "common_flags", &out->flags);
}

uint64_t switch_reading(const struct sample_layout *layout, const struct record *record)
{
	struct cursor in = record->body;

	if (record->type == RECORD_SWITCH_CPU_WIDE)
		cursor_skip(&in, 2 * sizeof(uint32_t));
	else if (record->type != RECORD_SWITCH)
		return 0;
	return cursor_left(&in) == sizeof(uint64_t) + layout->trailer_size ? cursor_u64(&in) : 0;
}

static struct traced_thread thread_in(struct bytes raw, const struct trace_field *id,
				      const struct trace_field *name)
{
	struct traced_thread thread = { .id = (int32_t)trace_field_number(id, raw) };
	struct bytes text = trace_field_text(name, raw);

	if (text.size)
		memcpy(thread.name, text.data, MIN(text.size, sizeof(thread.name)));
	return thread;
}

struct handover handover_read(const struct wait_causes *causes, struct cursor raw)
{
	struct bytes bytes = { raw.at, cursor_left(&raw) };
	uint64_t state = trace_field_number(causes->from_state, bytes);

	return (struct handover){
		.from = thread_in(bytes, causes->from_id, causes->from_name),
		.to = thread_in(bytes, causes->to_id, causes->to_name),
		.sleeps = state & STATE_ANY_SLEEP,
		.is_uninterruptible = state & STATE_UNINTERRUPTIBLE && !(state & STATE_OLD_IDLE),
	};
}

struct wakeup wakeup_read(const struct wait_causes *causes, struct cursor raw)
{
	struct bytes bytes = { raw.at, cursor_left(&raw) };
	uint64_t flags = trace_field_number(causes->flags, bytes);

	return (struct wakeup){
		.woken = (int32_t)trace_field_number(causes->woken, bytes),
		.context = flags & (IN_HARD_INTERRUPT | IN_NMI) ? WOKEN_BY_INTERRUPT
			   : flags & IN_SOFT_INTERRUPT		? WOKEN_BY_SOFT_INTERRUPT
								: WOKEN_BY_THREAD,
	};
}
