#include "stream/parallelism.h"

enum { PERIODS_OF_SILENCE = 4, MOST_CPUS = 8192 };

#define LEAST_SILENCE (100 * NS_PER_MS)

struct runner {
	struct tracked_thread base;
	uint32_t place; /* in `running`, from 1; 0 if it is not there */
};

static const struct runner blank;

bool parallelism_is_known(const struct recording *recording)
{
	const uint64_t needed = SAMPLE_TID | SAMPLE_TIME;
	bool has_switches = false;

	vec_for_each(event, &recording->events) {
		if ((event->attr.sample_type & needed) != needed ||
		    !(event->attr.flags & ATTR_SAMPLE_ID_ALL))
			return false;
		has_switches |= !!(event->attr.flags & ATTR_CONTEXT_SWITCH);
	}
	return has_switches;
}

static uint64_t longest_silence_of(const struct event_attr *attr)
{
	bool by_frequency = attr->flags & ATTR_FREQ;
	uint64_t period = by_frequency ? NS_PER_SECOND / MAX(attr->period, 1) : attr->period;

	if (!attr_is_clock(attr) || period > UINT64_MAX / PERIODS_OF_SILENCE)
		return by_frequency ? PERIODS_OF_SILENCE * NS_PER_SECOND : UINT64_MAX;
	return MAX(PERIODS_OF_SILENCE * period, LEAST_SILENCE);
}

void parallelism_init(struct parallelism *parallelism, const struct recording *recording)
{
	struct cursor counts = recording_feature(recording, FEATURE_NRCPUS);
	uint32_t cpus = cursor_u32(&counts);

	*parallelism = (struct parallelism){ .recording = recording,
					     .threads = THREAD_TABLE_OF(blank),
					     .cpus = MIN(cpus ?: MOST_CPUS, MOST_CPUS),
					     .longest_silence = UINT64_MAX };
	vec_for_each(event, &recording->events)
		parallelism->longest_silence =
			MIN(parallelism->longest_silence, longest_silence_of(&event->attr));
}

void parallelism_release(struct parallelism *parallelism)
{
	thread_table_release(&parallelism->threads);
	vec_release(&parallelism->running);
}

static struct runner *runner_at(const struct parallelism *parallelism, size_t index)
{
	return thread_table_find(&parallelism->threads, parallelism->running.items[index]);
}

static void take_off(struct parallelism *parallelism, struct runner *thread)
{
	struct runner *last = runner_at(parallelism, --parallelism->running.count);

	parallelism->running.items[thread->place - 1] = last->base.task.tid;
	last->place = thread->place;
	thread->place = 0;
}

/* It counts again from its next record that shows it running. */
static void lose_sight(struct parallelism *parallelism, struct runner *thread)
{
	take_off(parallelism, thread);
	thread->base.state = THREAD_UNKNOWN;
}

static void lose_sight_of_all(struct parallelism *parallelism)
{
	while (parallelism->running.count)
		lose_sight(parallelism, runner_at(parallelism, 0));
}

/* A thread that execs takes the id of its process, and no record ends its own. */
static void lose_sight_of_process(struct parallelism *parallelism, int32_t pid)
{
	for (size_t i = parallelism->running.count; i--;)
		if (runner_at(parallelism, i)->base.task.pid == pid)
			lose_sight(parallelism, runner_at(parallelism, i));
}

/* Where more threads seem to run than there are CPUs, the record of a switch is missing. */
static void make_room(struct parallelism *parallelism)
{
	struct runner *stalest = runner_at(parallelism, 0);

	for (size_t i = 1; i < parallelism->running.count; i++)
		if (runner_at(parallelism, i)->base.last_time < stalest->base.last_time)
			stalest = runner_at(parallelism, i);
	lose_sight(parallelism, stalest);
}

static MUST_USE struct error *advance(struct parallelism *parallelism, struct runner *thread,
				      const struct thread_event *event)
{
	thread->base.task = event->task;
	thread_advance(&thread->base, event);

	bool runs = thread->base.state == THREAD_RUNNING && !thread->base.ended;
	if (!runs && thread->place)
		take_off(parallelism, thread);
	if (!runs || thread->place)
		return NULL;
	if (parallelism->running.count == parallelism->cpus)
		make_room(parallelism);
	TRY_ALLOC(vec_push(&parallelism->running, event->task.tid));
	thread->place = (uint32_t)parallelism->running.count;
	return NULL;
}

static MUST_USE struct error *follow(struct parallelism *parallelism, const struct record *record)
{
	uint32_t index = recording_event_of(parallelism->recording, record);
	struct thread_event event;
	struct sample where;

	if (index == KEY_NONE)
		return NULL;

	const struct recorded_event *recorded = &parallelism->recording->events.items[index];
	bool is_sample = record->type == RECORD_SAMPLE,
	     is_exec = record->type == RECORD_COMM && record->misc & MISC_COMM_EXEC;
	if (!(is_sample ? sample_read(&recorded->layout, record, &where)
			: sample_read_trailer(&recorded->layout, record, &where)) ||
	    !(thread_event_read(record, &where, &event) || is_exec))
		return NULL;
	/* After so long a silence, the events were off. */
	if (event.kind == THREAD_EVENTS_LOST ||
	    event.time - MIN(event.time, parallelism->newest) > parallelism->longest_silence)
		lose_sight_of_all(parallelism);
	/* The idle task is no work, and a task that is being reaped has no id. */
	if (event.kind == THREAD_EVENTS_LOST || event.task.tid <= 0)
		return NULL;
	parallelism->newest = MAX(parallelism->newest, event.time);

	struct runner *thread = thread_table_find(&parallelism->threads, event.task.tid)
					?: thread_table_begin(&parallelism->threads, event.task);
	TRY_ALLOC(thread);
	if (is_exec && thread->base.ended)
		lose_sight_of_process(parallelism, event.task.pid);
	else if (thread->base.ended && event.kind != THREAD_IS_BORN)
		return NULL;
	/* A hardware event can strike in the middle of a switch, so it proves nothing there. */
	if (is_sample && !attr_is_clock(&recorded->attr) && thread->base.state != THREAD_UNKNOWN &&
	    thread->base.state != THREAD_RUNNING)
		return NULL;
	return advance(parallelism, thread, &event);
}

struct error *parallelism_count(struct parallelism *parallelism, struct window *window,
				bool keeps_records)
{
	struct record_ref *items = window->items.list.items;
	struct timed_item *timed = window->timed.count ? window->timed.items : NULL;
	size_t kept = 0;

	window->parallelism.count = 0;
	TRY_ALLOC(vec_reserve(&window->parallelism, window->items.list.count));

	struct error *error = NULL;
	/* To the end even after an error, so that no wait is left in the window twice. */
	for (size_t i = 0; i < window->items.list.count; i++) {
		struct record record = record_at(items[i].at, parallelism->recording->swapped);
		bool is_timed = timed && timed[i].category != TIME_SAMPLED,
		     is_sample = is_timed || record.type == RECORD_SAMPLE;

		if (!error && !is_timed && (is_sample || parallelism_depends_on(record.type)))
			error = follow(parallelism, &record);
		if (!is_sample && !keeps_records)
			continue;
		if (timed)
			timed[kept] = timed[i];
		items[kept] = items[i];
		window->parallelism.items[kept++] = (uint16_t)MAX(parallelism->running.count, 1);
	}
	window->items.list.count = window->parallelism.count = kept;
	window->timed.count = timed ? kept : 0;
	return error;
}
