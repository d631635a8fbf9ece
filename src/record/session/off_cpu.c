#include "record/session/off_cpu.h"

#include "abi/off_cpu.h"
#include "base/clock.h"

struct error *off_cpu_add_events(struct event_list *list)
{
	bool has_clock = false;

	vec_for_each(event, &list->events)
		has_clock |= attr_is_clock(&event->attr);
	if (!has_clock)
		TRY(events_parse(list, "cpu-clock"));
	TRY(events_parse(list, "context-switches/period=1,name=" SWITCH_EVENT_NAME "/"));
	vec_last(&list->events).attr.flags |= ATTR_CONTEXT_SWITCH;
	return NULL;
}

struct record_settings off_cpu_settings(const struct record_settings *settings)
{
	struct record_settings plain = *settings;
	struct sampling *sampling = &plain.sampling;

	sampling->period = sampling->branches = sampling->user_regs = sampling->intr_regs = 0;
	sampling->fields &= SAMPLE_CPU | SAMPLE_IDENTIFIER;
	if (sampling->call_graph.mode == CALL_GRAPH_LBR)
		sampling->call_graph.mode = CALL_GRAPH_BEST;
	return plain;
}

void off_cpu_list_thread(const struct session *session, struct thread_id thread, struct buffer *out)
{
	compose_switch(out, thread.pid, thread.tid, MISC_SWITCH_OUT,
		       session_trailer(session, session->plan.switch_event));
}

static int64_t namespace_offset(const struct system *system, int clock)
{
	const char *name = clock == CLOCK_BOOTTIME ? "boottime" : "monotonic";
	SCOPED(buffer) file = { 0 };
	char *rest;

	if (clock == CLOCK_REALTIME || clock == CLOCK_TAI ||
	    system_read(system, &file, "/proc/self/timens_offsets"))
		return 0;

	const char *line = strstr(buffer_as_text(&file), name);
	if (!line)
		return 0;

	int64_t seconds = strtoll(line + strlen(name), &rest, 10);
	return seconds * (int64_t)NS_PER_SECOND + strtoll(rest, NULL, 10);
}

struct kernel_clock kernel_clock_of(const struct session *session)
{
	int id = session->settings->sampling.clock;

	return (struct kernel_clock){ id, namespace_offset(session->list->system, id) };
}

uint64_t kernel_clock_now(struct kernel_clock clock)
{
	return clock_now(clock.id) - (uint64_t)clock.offset;
}

void off_cpu_mark(const struct session *session, uint64_t time, bool on, struct buffer *out)
{
	struct trailer trailer = session_trailer(session, session->plan.switch_event);

	trailer.time = time;
	compose_switch(out, WATCH_MARK_TID, WATCH_MARK_TID, on ? 0 : MISC_SWITCH_OUT, trailer);
}

void off_cpu_marks_init(struct off_cpu_marks *marks, const struct session *session)
{
	if (!session->settings->sampling.off_cpu)
		return;
	*marks = (struct off_cpu_marks){ .session = session, .clock = kernel_clock_of(session) };
	/* While the events are being opened and switched on, a thread's switches come in part. */
	off_cpu_mark(session, 0, false, &marks->pending);
	off_cpu_marks_set(marks, !session->settings->delay.starts_off);
}

void off_cpu_marks_release(struct off_cpu_marks *marks)
{
	buffer_release(&marks->pending);
}

void off_cpu_marks_set(struct off_cpu_marks *marks, bool on)
{
	if (!marks->session || marks->on == on)
		return;
	marks->on = on;
	off_cpu_mark(marks->session, kernel_clock_now(marks->clock), on, &marks->pending);
}

void off_cpu_marks_take(struct off_cpu_marks *marks, struct buffer *out)
{
	if (marks->on)
		off_cpu_mark(marks->session, kernel_clock_now(marks->clock), true, &marks->pending);
	buffer_add(out, marks->pending.data, marks->pending.size);
	out->failed |= marks->pending.failed;
	marks->pending.size = 0;
}
