#include "analysis/report/thread_counts.h"

/* Each member of a group writes a record, and each of these has the values of all. */
static uint64_t read_value(const struct recording *recording, uint32_t event, struct cursor *in)
{
	const struct recorded_event *own = &recording->events.items[event];
	uint64_t format = own->attr.read_format;

	if (format & READ_GROUP) {
		size_t times = (size_t)__builtin_popcountll(
			       format & (READ_TIME_ENABLED | READ_TIME_RUNNING)),
		       each = 1 + (size_t)__builtin_popcountll(format & (READ_ID | READ_LOST));

		cursor_skip(in, sizeof(uint64_t) * (1 + times + each * (event - own->leader)));
	}
	return cursor_u64(in);
}

static MUST_USE struct error *take_record(void *context, const struct record *record)
{
	struct thread_counts *counts = context;
	uint32_t event = record->type == RECORD_READ ? recording_event_of(counts->recording, record)
						     : KEY_NONE;
	struct cursor in = record->body;
	struct task_id task;

	if (event == KEY_NONE)
		return NULL;
	task.pid = (int32_t)cursor_u32(&in);
	task.tid = (int32_t)cursor_u32(&in);

	uint64_t value = read_value(counts->recording, event, &in);
	if (in.overrun)
		return NULL;

	uint64_t ids[] = { (uint32_t)task.pid, (uint32_t)task.tid };
	const struct task_id *thread = map_find_or_put(&counts->threads, ids, task);
	TRY_ALLOC(thread);

	uint64_t key[] = { (uint64_t)(thread - counts->threads.items),
			   counts->recording->events.items[event].shown_as };
	uint64_t *sum = map_add(&counts->values, key, NULL);
	TRY_ALLOC(sum);
	*sum += value;
	return NULL;
}

void thread_counts_follow(struct thread_counts *counts, struct pipeline *pipeline)
{
	counts->recording = pipeline_recording(pipeline);
	pipeline_listen(pipeline, (struct sideband_listener){ counts, take_record });
}

void thread_counts_explain(const struct thread_counts *counts, struct notes *notes)
{
	if (!counts->threads.count)
		notes_add(
			notes,
			"%s holds no counts of threads\n"
			"Record with -s. The kernel gives them only for threads that start and end meanwhile.",
			counts->recording->path);
}

uint64_t thread_counts_value(const struct thread_counts *counts, size_t thread, size_t event)
{
	uint64_t key[] = { thread, event };
	const uint64_t *value = map_find(&counts->values, key);

	return value ? *value : 0;
}

void thread_counts_release(struct thread_counts *counts)
{
	map_release(&counts->threads);
	map_release(&counts->values);
}
