#include "stream/waits.h"

#include "abi/off_cpu.h"
#include "perfdata/sideband.h"
#include "stream/order.h"

enum knowledge {
	UNHEARD_OF,
	KNOWN, /* from its own switch records */
	PRESUMED, /* it is watched, so it waits unless it shows that it runs */
	BORN, /* it waits for its first turn, but may never be heard of again */
	GONE,
};

struct followed_thread {
	struct wait wait; /* the one under way, as far as it is known */
	enum knowledge knowledge;
	const uint8_t *sample; /* taken as it left the CPU; its own if wait.copy is set */
};

struct follower {
	struct waits *waits;
	const struct waits_pass *pass;
	struct record_refs *items;
};

static void drop_sample(struct followed_thread *thread)
{
	free(TAKE(thread->wait.copy));
	thread->sample = NULL;
}

void waits_release(struct waits *waits)
{
	vec_for_each(thread, &waits->threads)
		drop_sample(thread);
	vec_release(&waits->threads);
	vec_release(&waits->borrowers);
	keyset_release(&waits->tids);
}

void waits_clear(struct window *window)
{
	vec_for_each(wait, &window->waits)
		if (wait->copy)
			free(wait->copy);
	window->waits.count = 0;
}

/* NULL without memory. */
static struct followed_thread *thread_of(struct waits *waits, int32_t pid, int32_t tid)
{
	if (!vec_reserve(&waits->threads, 1))
		return NULL;

	uint32_t number = keyset_add(&waits->tids, &(uint64_t){ (uint32_t)tid }, 1);
	if (number == KEY_NONE)
		return NULL;
	if (number == waits->threads.count)
		waits->threads.items[waits->threads.count++] =
			(struct followed_thread){ .wait.cpu = CPU_UNKNOWN };

	struct followed_thread *thread = &waits->threads.items[number];
	thread->wait.pid = pid;
	thread->wait.tid = tid;
	return thread;
}

static struct error *add_item(struct follower *follower, struct record_ref ref, struct wait wait)
{
	TRY_ALLOC(vec_push(&follower->items->list, ref) &&
		  vec_push(&follower->pass->window->waits, wait));
	return NULL;
}

static void set_state(struct followed_thread *thread, enum knowledge knowledge,
		      enum thread_state state, uint64_t since)
{
	thread->knowledge = knowledge;
	thread->wait.state = state;
	thread->wait.start = since;
}

static void presume_waiting(struct followed_thread *thread)
{
	drop_sample(thread);
	set_state(thread, PRESUMED, THREAD_ALREADY_WAITING, 0);
}

static struct error *end_wait(struct follower *follower, struct followed_thread *thread,
			      uint64_t time)
{
	static const uint8_t no_record[RECORD_HEADER_SIZE];
	const struct waits *waits = follower->waits;
	struct stream_counts *counts = follower->pass->counts;
	struct wait wait = thread->wait;

	if (wait.start < waits->watching_since) {
		wait.start = waits->watching_since;
		wait.state = THREAD_ALREADY_WAITING;
	}
	if (time <= wait.start)
		return NULL;
	wait.event = waits->events.shown_as[wait.state];
	wait.sample_event = thread->sample ? waits->events.switches : KEY_NONE;
	TRY(add_item(follower,
		     (struct record_ref){ time, thread->sample ? thread->sample : no_record },
		     wait));
	thread->wait.copy = NULL;
	if (!counts->first_time || wait.start < counts->first_time)
		counts->first_time = wait.start;
	counts->last_time = MAX(counts->last_time, time);
	return NULL;
}

static bool is_waiting(const struct followed_thread *thread)
{
	return thread->knowledge == PRESUMED ||
	       (thread->knowledge == KNOWN && thread->wait.state != THREAD_RUNNING);
}

static struct error *stop_watching(struct follower *follower, uint64_t time)
{
	struct waits *waits = follower->waits;

	if (!waits->watching)
		return NULL;
	waits->watching = false;
	vec_for_each(thread, &waits->threads) {
		if (is_waiting(thread)) {
			follower->pass->counts->unfinished_waits += thread->knowledge == KNOWN;
			TRY(end_wait(follower, thread, time));
		}
		if (thread->knowledge == KNOWN)
			presume_waiting(thread);
	}
	return NULL;
}

static void start_watching(struct waits *waits, uint64_t time)
{
	if (!waits->watching && time)
		waits->watching_since = time;
	waits->watching |= time != 0;
}

static struct error *take_mark(struct follower *follower, const struct record *record,
			       uint64_t time)
{
	follower->waits->marked = true;
	if (record->misc & MISC_SWITCH_OUT)
		return stop_watching(follower, time);
	start_watching(follower->waits, time);
	return NULL;
}

/* A wait whose end was lost has no known length, and is left out. */
static void note_running(struct follower *follower, struct followed_thread *thread)
{
	if (!follower->waits->watching) {
		presume_waiting(thread);
		return;
	}
	if (thread->knowledge == KNOWN && is_waiting(thread)) {
		follower->pass->counts->broken_waits++;
		drop_sample(thread);
	}
	set_state(thread, KNOWN, THREAD_RUNNING, 0);
}

static struct error *switch_in(struct follower *follower, struct followed_thread *thread,
			       uint64_t time)
{
	if (thread->knowledge == KNOWN && !is_waiting(thread))
		follower->pass->counts->broken_waits++;
	else
		TRY(end_wait(follower, thread, time));
	drop_sample(thread);
	set_state(thread, KNOWN, THREAD_RUNNING, 0);
	return NULL;
}

static struct error *keep_sample(struct waits *waits, struct followed_thread *thread,
				 const uint8_t *at)
{
	drop_sample(thread);
	thread->sample = at;
	TRY_ALLOC(vec_push(&waits->borrowers, (uint32_t)(thread - waits->threads.items)));
	return NULL;
}

/* A switch record, a sample of a switch, or one of the clock. */
static struct error *take_sign_of_life(struct follower *follower, struct record_ref ref,
				       const struct record *record, uint32_t event,
				       const struct sample *where)
{
	struct waits *waits = follower->waits;
	struct followed_thread *thread = thread_of(waits, where->pid, where->tid);

	TRY_ALLOC(thread);
	if (record->type == RECORD_SAMPLE && event == waits->events.switches &&
	    record_mode(record) == MODE_USER)
		return thread->knowledge == PRESUMED ? keep_sample(waits, thread, ref.at) : NULL;
	if (!waits->marked)
		start_watching(waits, ref.time);
	if (thread->knowledge == GONE || (!ref.time && thread->knowledge != UNHEARD_OF))
		return NULL;
	if (!waits->watching || !ref.time) {
		presume_waiting(thread);
		return NULL;
	}
	if (record->type != RECORD_SAMPLE && !(record->misc & MISC_SWITCH_OUT))
		return switch_in(follower, thread, ref.time);
	note_running(follower, thread);
	thread->wait.cpu = where->cpu;
	if (record->type != RECORD_SAMPLE)
		set_state(thread, KNOWN,
			  record->misc & MISC_SWITCH_PREEMPTED ? THREAD_PREEMPTED : THREAD_BLOCKED,
			  ref.time);
	else if (event == waits->events.switches)
		TRY(keep_sample(waits, thread, ref.at));
	return NULL;
}

/* A thread that execs takes the id of its process, whose first thread may have ended. */
static struct error *take_comm(struct follower *follower, const struct record *record)
{
	struct comm_record comm;

	if (!comm_record_read(record, &comm) || !comm.exec)
		return NULL;

	struct followed_thread *thread = thread_of(follower->waits, comm.pid, comm.tid);
	TRY_ALLOC(thread);
	note_running(follower, thread);
	return NULL;
}

static struct error *take_task(struct follower *follower, const struct record *record,
			       uint64_t time)
{
	struct task_record task;

	if (!task_record_read(record, &task) || task.tid <= 0)
		return NULL;

	struct followed_thread *thread = thread_of(follower->waits, task.pid, task.tid);
	TRY_ALLOC(thread);
	drop_sample(thread);
	if (record->type == RECORD_EXIT)
		set_state(thread, GONE, THREAD_RUNNING, 0);
	else
		set_state(thread, follower->waits->events.follows_heirs ? PRESUMED : BORN,
			  THREAD_PREEMPTED, time);
	return NULL;
}

static struct error *follow(struct follower *follower, struct record_ref ref,
			    const struct record *record, uint32_t event)
{
	const struct wait_events *events = &follower->waits->events;
	const struct sample_layout *layout = &follower->pass->recording->events.items[event].layout;
	struct sample where;

	switch (record->type) {
	case RECORD_SAMPLE:
		/* A hardware event can strike in the middle of a switch, and proves nothing. */
		if ((event != events->switches && event != events->clock) ||
		    !sample_read(layout, record, &where))
			return NULL;
		break;
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		if (!sample_read_trailer(layout, record, &where))
			return NULL;
		break;
	case RECORD_COMM:
		return take_comm(follower, record);
	case RECORD_FORK:
	case RECORD_EXIT:
		return take_task(follower, record, ref.time);
	default:
		return NULL;
	}
	follower->waits->newest = MAX(follower->waits->newest, ref.time);
	if (record->type == RECORD_SWITCH && where.tid == WATCH_MARK_TID)
		return take_mark(follower, record, ref.time);
	/* The idle task does not wait, and a task that is being reaped has no id. */
	return where.tid > 0 ? take_sign_of_life(follower, ref, record, event, &where) : NULL;
}

/* The window's records will be gone before the waits that are under way end. */
static struct error *copy_borrowed(struct waits *waits, bool swapped)
{
	vec_for_each(number, &waits->borrowers) {
		struct followed_thread *thread = &waits->threads.items[*number];

		if (!thread->sample || thread->wait.copy)
			continue;

		size_t size =
			(size_t)(record_at(thread->sample, swapped).body.end - thread->sample);
		thread->wait.copy = malloc(size);
		TRY_ALLOC(thread->wait.copy);
		thread->sample = memcpy(thread->wait.copy, thread->sample, size);
	}
	waits->borrowers.count = 0;
	return NULL;
}

struct error *waits_make(struct waits *waits, const struct waits_pass *pass)
{
	const struct recording *recording = pass->recording;
	struct window *window = pass->window;
	struct follower follower = { waits, pass, pass->spare };

	waits_clear(window);
	pass->spare->list.count = 0;
	vec_for_each(ref, &window->items.list) {
		struct record record = record_at(ref->at, recording->swapped);
		uint32_t event = record.type < RECORD_ATTR ? recording_event_of(recording, &record)
							   : KEY_NONE;

		if (event != KEY_NONE)
			TRY(follow(&follower, *ref, &record, event));
		if (record.type == RECORD_SAMPLE ? event != waits->events.switches
						 : pass->keeps_records)
			TRY(add_item(&follower, *ref,
				     (struct wait){ .event = waits->events.clock }));
	}
	if (window->last)
		TRY(stop_watching(&follower, waits->newest));
	order_exchange(&window->items, pass->spare);
	return copy_borrowed(waits, recording->swapped);
}
