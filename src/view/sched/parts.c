#include "view/sched/parts.h"

enum { FORMAT_VERSION = 1 };

enum { WORD = 8, EIGHT_DIGITS = 100000000, ROOM = 40 };

static void add_any(struct buffer *out, uint64_t time, uint64_t unit, unsigned decimals,
		    unsigned width)
{
	buffer_decimal(out, time / unit, width - MIN(width, decimals + 1), ' ');
	buffer_char(out, '.');
	buffer_decimal(out, time % unit / NS_PER_US, decimals, '0');
}

void sched_add_seconds(struct buffer *out, uint64_t time, unsigned width)
{
	enum { DECIMALS = 6 };
	uint64_t whole = time / NS_PER_SECOND;
	unsigned before = width - MIN(width, DECIMALS + 1);
	char *room = buffer_room(out, ROOM);

	if (UNLIKELY(whole >= EIGHT_DIGITS || before > WORD || !room)) {
		add_any(out, time, NS_PER_SECOND, DECIMALS, width);
		return;
	}

	char *end = put_padded_decimal(room, (uint32_t)whole, before);
	*end++ = '.';
	end = put_decimal(end, (uint32_t)(time % NS_PER_SECOND) / (uint32_t)NS_PER_US, DECIMALS);
	out->size += (size_t)(end - room);
}

void sched_add_milliseconds(struct buffer *out, uint64_t time, unsigned width)
{
	enum { DECIMALS = 3 };
	char *room = buffer_room(out, ROOM);

	if (UNLIKELY(time / NS_PER_US >= EIGHT_DIGITS || width > WORD + 1 || !room))
		add_any(out, time, NS_PER_MS, DECIMALS, width);
	else
		out->size +=
			(size_t)(put_scaled(room, (uint32_t)(time / NS_PER_US), DECIMALS, width) -
				 room);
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
