#include "stream/thread_states.h"

/* A clock lags by up to a period on each CPU that was used, and then catches up. */
enum { PERIODS_OF_GRACE = 16 };

enum knowledge {
	UNHEARD_OF,
	KNOWN, /* from its own records */
	PRESUMED, /* it is watched, so it waits unless it shows that it runs */
	BORN, /* it waits for its first turn, but may never be heard of again */
	GONE,
};

struct followed_thread {
	struct wait now; /* what it does, and since when */
	enum knowledge knowledge;
	const uint8_t *sample; /* of where it waits; its own if now.copy is set */
	int64_t unsampled; /* time on the CPU, less the periods of the clock's samples */
	uint64_t executed_at;
};

static const uint8_t no_record[RECORD_HEADER_SIZE];

static void drop_sample(struct followed_thread *thread)
{
	free(TAKE(thread->now.copy));
	thread->sample = NULL;
}

void states_release(struct thread_states *states)
{
	vec_for_each(thread, &states->threads)
		drop_sample(thread);
	vec_release(&states->threads);
	vec_release(&states->borrowers);
	keyset_release(&states->tids);
}

/* NULL without memory. */
static struct followed_thread *thread_of(struct thread_states *states, const struct sample *where)
{
	if (!vec_reserve(&states->threads, 1))
		return NULL;

	uint32_t number = keyset_add(&states->tids, &(uint64_t){ (uint32_t)where->tid }, 1);
	if (number == KEY_NONE)
		return NULL;
	if (number == states->threads.count)
		states->threads.items[states->threads.count++] =
			(struct followed_thread){ .now = { .state = THREAD_ALREADY_WAITING,
							   .tid = where->tid,
							   .cpu = CPU_UNKNOWN } };
	states->threads.items[number].now.pid = where->pid;
	return &states->threads.items[number];
}

static void set_state(struct followed_thread *thread, enum knowledge knowledge,
		      enum thread_state state, uint64_t since)
{
	thread->knowledge = knowledge;
	thread->now.state = state;
	thread->now.start = since;
}

static void start_afresh(struct followed_thread *thread, enum knowledge knowledge,
			 enum thread_state state, uint64_t since)
{
	drop_sample(thread);
	set_state(thread, knowledge, state, since);
}

static bool is_running(const struct followed_thread *thread)
{
	return thread->knowledge == KNOWN && thread->now.state == THREAD_RUNNING;
}

static MUST_USE struct error *end_wait(struct thread_states *states, struct followed_thread *thread,
				       uint64_t time)
{
	struct stream_counts *counts = states->counts;
	struct wait wait = thread->now;

	if (wait.start < states->watching_since) {
		wait.start = states->watching_since;
		wait.state = THREAD_ALREADY_WAITING;
	}
	if (time <= wait.start)
		return NULL;
	wait.event = states->events.shown_as[wait.state];
	wait.sample_event = thread->sample ? states->events.switches : KEY_NONE;
	TRY(window_add(states->window,
		       (struct record_ref){ time, thread->sample ? thread->sample : no_record },
		       wait));
	thread->now.copy = NULL;
	thread->sample = NULL;
	if (!counts->first_time || wait.start < counts->first_time)
		counts->first_time = wait.start;
	counts->last_time = MAX(counts->last_time, time);
	return NULL;
}

/*
 * Shows the time on the CPU that no sample stands for, if it is more than `least`. Where threads
 * share a timer, what one lacks another has got in excess, and that must not count twice.
 */
static MUST_USE struct error *settle(struct thread_states *states, struct followed_thread *thread,
				     uint64_t time, uint64_t least)
{
	bool lacks = thread->unsampled > 0;
	uint64_t amount = lacks ? (uint64_t)thread->unsampled : -(uint64_t)thread->unsampled;
	struct wait part = thread->now;

	if (amount <= least || states->events.shown_as[THREAD_UNSAMPLED] == KEY_NONE)
		return NULL;
	thread->unsampled = 0;
	if (!lacks || amount <= states->oversampled) {
		states->oversampled += lacks ? -amount : amount;
		return NULL;
	}
	part.start = time - MIN(amount - states->oversampled, time);
	part.state = THREAD_UNSAMPLED;
	part.event = states->events.shown_as[THREAD_UNSAMPLED];
	part.sample_event = KEY_NONE;
	part.copy = NULL;
	states->oversampled = 0;
	return window_add(states->window, (struct record_ref){ time, no_record }, part);
}

/* The sums wrap around, so that a damaged recording is no worse than wrong. */
static void count_running(struct followed_thread *thread, uint64_t time, uint64_t sampled)
{
	uint64_t ran = time - MIN(thread->now.start, time);

	thread->unsampled = (int64_t)((uint64_t)thread->unsampled + ran - sampled);
	thread->now.start += ran;
}

void states_start_watching(struct thread_states *states, uint64_t time)
{
	if (states->watching || !time)
		return;
	states->watching = true;
	states->watching_since = time;
}

/* A thread that execs takes its process's id, and no record ends its own. */
static bool has_changed_its_id(const struct thread_states *states,
			       const struct followed_thread *thread)
{
	uint32_t first = keyset_find(&states->tids, &(uint64_t){ (uint32_t)thread->now.pid }, 1);

	return first != KEY_NONE && states->threads.items[first].executed_at > thread->now.start;
}

struct error *states_stop_watching(struct thread_states *states, uint64_t time)
{
	if (!states->watching)
		return NULL;
	states->watching = false;
	vec_for_each(thread, &states->threads) {
		if (is_running(thread) && has_changed_its_id(states, thread))
			start_afresh(thread, GONE, THREAD_RUNNING, 0);
		if (is_running(thread)) {
			count_running(thread, time, 0);
		} else if (thread->knowledge == KNOWN || thread->knowledge == PRESUMED) {
			states->counts->unfinished_waits += thread->knowledge == KNOWN;
			TRY(end_wait(states, thread, time));
		} else {
			continue;
		}
		if (thread->unsampled < 0)
			TRY(settle(states, thread, time, 0));
		start_afresh(thread, PRESUMED, THREAD_ALREADY_WAITING, 0);
	}
	vec_for_each(thread, &states->threads)
		TRY(settle(states, thread, time, 0));
	return NULL;
}

static MUST_USE struct error *keep_sample(struct thread_states *states,
					  struct followed_thread *thread, const uint8_t *sample)
{
	drop_sample(thread);
	thread->sample = sample;
	TRY_ALLOC(vec_push(&states->borrowers, (uint32_t)(thread - states->threads.items)));
	return NULL;
}

static MUST_USE struct error *switch_in(struct thread_states *states,
					struct followed_thread *thread, uint64_t time)
{
	if (is_running(thread))
		states->counts->broken_waits++;
	else
		TRY(end_wait(states, thread, time));
	start_afresh(thread, KNOWN, THREAD_RUNNING, time);
	return NULL;
}

/* If it was thought to wait, it either ran from the start, or the end of that wait was lost. */
static void find_running(struct thread_states *states, struct followed_thread *thread,
			 const struct thread_fact *fact)
{
	bool all_along = thread->now.state == THREAD_ALREADY_WAITING && fact->news != NEWS_EXECUTED;

	if (!is_running(thread)) {
		states->counts->broken_waits += thread->knowledge == KNOWN;
		start_afresh(thread, KNOWN, THREAD_RUNNING,
			     all_along ? states->watching_since : fact->where.time);
	}
	count_running(thread, fact->where.time, fact->news == NEWS_TICKED ? fact->where.period : 0);
	thread->now.cpu = fact->where.cpu;
}

static MUST_USE struct error *take_while_watching(struct thread_states *states,
						  struct followed_thread *thread,
						  const struct thread_fact *fact)
{
	uint64_t time = fact->where.time;

	if (fact->news == NEWS_FOUND_ASLEEP)
		return thread->knowledge == PRESUMED ? keep_sample(states, thread, fact->record)
						     : NULL;
	if (fact->news == NEWS_SWITCHED_IN)
		return switch_in(states, thread, time);
	find_running(states, thread, fact);
	if (fact->news == NEWS_LEAVING)
		return keep_sample(states, thread, fact->record);
	if (fact->news == NEWS_BLOCKED || fact->news == NEWS_PREEMPTED)
		set_state(thread, KNOWN,
			  fact->news == NEWS_BLOCKED ? THREAD_BLOCKED : THREAD_PREEMPTED, time);
	return settle(states, thread, time,
		      fact->news == NEWS_ENDED ? 0
					       : PERIODS_OF_GRACE * states->events.clock_period);
}

struct error *states_take(struct thread_states *states, const struct thread_fact *fact)
{
	struct followed_thread *thread = thread_of(states, &fact->where);

	TRY_ALLOC(thread);
	if (fact->news == NEWS_BORN) {
		thread->unsampled = 0;
		start_afresh(thread, states->events.follows_heirs ? PRESUMED : BORN,
			     THREAD_PREEMPTED, fact->where.time);
		return NULL;
	}
	/* A thread that execs takes the id of its process, whose first thread may have ended. */
	if (thread->knowledge == GONE
		    ? fact->news != NEWS_EXECUTED
		    : fact->news == NEWS_LISTED && thread->knowledge != UNHEARD_OF)
		return NULL;
	if (fact->news == NEWS_EXECUTED)
		thread->executed_at = fact->where.time;
	if (states->watching && fact->news != NEWS_LISTED)
		TRY(take_while_watching(states, thread, fact));
	else
		start_afresh(thread, PRESUMED, THREAD_ALREADY_WAITING, 0);
	if (fact->news == NEWS_ENDED)
		start_afresh(thread, GONE, THREAD_RUNNING, 0);
	return NULL;
}

struct error *states_leave_window(struct thread_states *states, bool swapped)
{
	vec_for_each(number, &states->borrowers) {
		struct followed_thread *thread = &states->threads.items[*number];

		if (!thread->sample || thread->now.copy)
			continue;

		size_t size =
			(size_t)(record_at(thread->sample, swapped).body.end - thread->sample);
		thread->now.copy = malloc(size);
		TRY_ALLOC(thread->now.copy);
		thread->sample = memcpy(thread->now.copy, thread->sample, size);
	}
	states->borrowers.count = 0;
	return NULL;
}
