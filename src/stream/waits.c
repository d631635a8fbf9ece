#include "stream/waits.h"

#include "abi/off_cpu.h"
#include "perfdata/sideband.h"
#include "stream/order.h"

void waits_clear(struct window *window)
{
	vec_for_each(wait, &window->waits)
		if (wait->copy)
			free(wait->copy);
	window->waits.count = 0;
}

/* A hardware event can strike in the middle of a switch, so its samples prove nothing. */
static bool read_sample(const struct wait_events *events, const struct record *record,
			uint32_t event, struct thread_fact *out)
{
	out->news = event == events->clock	       ? NEWS_TICKED
		    : record_mode(record) == MODE_USER ? NEWS_FOUND_ASLEEP
						       : NEWS_LEAVING;
	return event == events->clock || event == events->switches;
}

static enum thread_news news_of_switch(const struct record *record, uint64_t time)
{
	if (!time)
		return NEWS_LISTED;
	if (!(record->misc & MISC_SWITCH_OUT))
		return NEWS_SWITCHED_IN;
	return record->misc & MISC_SWITCH_PREEMPTED ? NEWS_PREEMPTED : NEWS_BLOCKED;
}

static bool read_task(const struct record *record, struct thread_fact *out)
{
	struct task_record task;

	if (!task_record_read(record, &task))
		return false;
	out->news = record->type == RECORD_FORK ? NEWS_BORN : NEWS_ENDED;
	out->where.pid = task.pid;
	out->where.tid = task.tid;
	return true;
}

/* False if the record says nothing of a thread's state. */
static bool read_fact(const struct wait_events *events, const struct recording *recording,
		      const struct record *record, uint32_t event, struct thread_fact *out)
{
	const struct sample_layout *layout = &recording->events.items[event].layout;

	if (record->type == RECORD_SAMPLE)
		return read_sample(events, record, event, out) &&
		       sample_read(layout, record, &out->where);
	if (!waits_depend_on(record->type) || !sample_read_trailer(layout, record, &out->where))
		return false;
	if (record->type == RECORD_FORK || record->type == RECORD_EXIT)
		return read_task(record, out);
	out->news = record->type == RECORD_COMM ? NEWS_EXECUTED
						: news_of_switch(record, out->where.time);
	return record->type != RECORD_COMM || record->misc & MISC_COMM_EXEC;
}

static MUST_USE struct error *follow(struct waits *waits, const struct record *record,
				     const struct thread_fact *fact)
{
	struct thread_states *states = &waits->states;
	bool is_mark = record->type == RECORD_SWITCH && fact->where.tid == WATCH_MARK_TID;
	/* A file of a series repeats old forks and execs. */
	bool shows_the_time = fact->news >= NEWS_SWITCHED_IN;

	waits->marked |= is_mark;
	if (shows_the_time)
		waits->newest = MAX(waits->newest, fact->where.time);
	if (is_mark && record->misc & MISC_SWITCH_OUT)
		return states_stop_watching(states, fact->where.time);
	if (is_mark || (shows_the_time && !waits->marked))
		states_start_watching(states, fact->where.time);
	/* The idle task does not wait, and a task that is being reaped has no id. */
	return fact->where.tid > 0 ? states_take(states, fact) : NULL;
}

struct error *waits_make(struct waits *waits, const struct waits_pass *pass)
{
	const struct recording *recording = pass->recording;
	const struct wait_events *events = &waits->states.events;
	struct window *window = pass->window;

	waits_clear(window);
	order_exchange(&window->items, pass->spare);
	window->items.list.count = 0;
	waits->states.window = window;
	waits->states.counts = pass->counts;
	vec_for_each(ref, &pass->spare->list) {
		struct record record = record_at(ref->at, recording->swapped);
		uint32_t event = record.type < RECORD_ATTR ? recording_event_of(recording, &record)
							   : KEY_NONE;
		struct thread_fact fact = { .record = ref->at };

		if (event != KEY_NONE && read_fact(events, recording, &record, event, &fact))
			TRY(follow(waits, &record, &fact));
		if (record.type == RECORD_SAMPLE ? event != events->switches : pass->keeps_records)
			TRY(window_add(window, *ref, (struct wait){ .event = events->clock }));
	}
	if (window->last)
		TRY(states_stop_watching(&waits->states, waits->newest));
	return states_leave_window(&waits->states, recording->swapped);
}
