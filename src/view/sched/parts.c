#include "view/sched/parts.h"

enum { FORMAT_VERSION = 1 };

static void add_cut(struct buffer *out, uint64_t time, uint64_t unit, unsigned decimals,
		    unsigned width)
{
	buffer_decimal(out, time / unit, width - MIN(width, decimals + 1), ' ');
	buffer_char(out, '.');
	buffer_decimal(out, time % unit / NS_PER_US, decimals, '0');
}

void sched_add_seconds(struct buffer *out, uint64_t time, unsigned width)
{
	add_cut(out, time, NS_PER_SECOND, 6, width);
}

void sched_add_milliseconds(struct buffer *out, uint64_t time, unsigned width)
{
	add_cut(out, time, NS_PER_MS, 3, width);
}

void sched_add_label(struct buffer *out, const struct sched_thread *thread)
{
	struct task_id task = thread->base.task;

	buffer_printable_text(out, thread->name);
	if (sched_is_idle(thread))
		return;
	buffer_char(out, '[');
	buffer_signed(out, task.tid, 0);
	if (task.pid != task.tid) {
		buffer_char(out, '/');
		buffer_signed(out, task.pid, 0);
	}
	buffer_char(out, ']');
}

void sched_json_begin(struct json *json)
{
	json_object(json, NULL);
	json_unsigned(json, "version", FORMAT_VERSION);
}

void sched_json_end(struct json *json, const struct sched_timeline *timeline,
		    const struct notes *notes)
{
	json_bool(json, "whole_cpus", !timeline->events.of_tasks);
	json_unsigned(json, "lost", stream_lost(&pipeline_counts(timeline->pipeline)->records));
	json_notes(json, notes);
	json_end_object(json);
}
