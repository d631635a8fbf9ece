#include "record/session/off_cpu.h"

#include <time.h>

#include "abi/off_cpu.h"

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
		       session_trailer(session, session->plan.switches));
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
	struct timespec now;

	clock_gettime(clock.id, &now);
	return (uint64_t)(now.tv_sec * (int64_t)NS_PER_SECOND + now.tv_nsec - clock.offset);
}

void off_cpu_mark(const struct session *session, uint64_t time, bool on, struct buffer *out)
{
	struct trailer trailer = session_trailer(session, session->plan.switches);

	trailer.time = time;
	compose_switch(out, WATCH_MARK_TID, WATCH_MARK_TID, on ? 0 : MISC_SWITCH_OUT, trailer);
}

static void add_mark(struct watch_marks *marks, uint64_t time)
{
	off_cpu_mark(marks->session, time, marks->on, &marks->pending);
}

void watch_marks_init(struct watch_marks *marks, const struct session *session)
{
	if (!session->settings->sampling.off_cpu)
		return;
	*marks = (struct watch_marks){ .session = session, .clock = kernel_clock_of(session) };
	/* While the events are being opened and switched on, a thread's switches come in part. */
	add_mark(marks, 0);
	watch_marks_set(marks, !session->settings->delay.starts_off);
}

void watch_marks_release(struct watch_marks *marks)
{
	buffer_release(&marks->pending);
}

void watch_marks_set(struct watch_marks *marks, bool on)
{
	if (!marks->session || marks->on == on)
		return;
	marks->on = on;
	add_mark(marks, kernel_clock_now(marks->clock));
}

void watch_marks_take(struct watch_marks *marks, struct buffer *out)
{
	if (marks->on)
		add_mark(marks, kernel_clock_now(marks->clock));
	buffer_add(out, marks->pending.data, marks->pending.size);
	out->failed |= marks->pending.failed;
	marks->pending.size = 0;
}
