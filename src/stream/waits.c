#include "stream/waits.h"

#include "abi/off_cpu.h"
#include "stream/order.h"
#include "stream/waiter.h"

/* A clock lags by up to a period on each CPU that was used, and then catches up. */
enum { PERIODS_OF_GRACE = 16 };

/* What a record says besides its thread event. */
enum news_detail {
	NEWS_PLAIN,
	NEWS_LEAVING, /* it is the sample of a switch */
	NEWS_FOUND_ASLEEP, /* it is the recorder's sample of a thread that was not running */
	NEWS_LISTED, /* it only says that the thread is watched */
	NEWS_EXECUTED,
};

struct thread_news {
	struct thread_event event;
	enum news_detail detail;
	uint64_t sampled; /* the period of a sample of the clock */
	uint64_t reading; /* of a switch; 0 if it has none */
	const uint8_t *record;
};

static const struct waiter blank = { .cpu = CPU_UNKNOWN };
static const uint8_t no_record[RECORD_HEADER_SIZE];

static void drop_sample(struct waiter *thread)
{
	free(TAKE(thread->copy));
	thread->sample = NULL;
}

static MUST_USE struct error *keep_sample(struct waits *waits, struct waiter *thread,
					  const uint8_t *sample)
{
	drop_sample(thread);
	thread->sample = sample;
	TRY_ALLOC(vec_push(&waits->borrowers, thread->base.task.tid));
	return NULL;
}

static void presume_waiting(struct waiter *thread)
{
	drop_sample(thread);
	thread->watched = true;
	thread->cause = (struct waiter_cause){ 0 };
	thread->base.state = THREAD_UNKNOWN;
	thread->base.ended = false;
}

/* Whether its own records say what it does. */
static bool is_known(const struct waiter *thread, enum thread_state state)
{
	return state != THREAD_UNKNOWN && (state != THREAD_RUNNABLE || thread->cause.is_woken);
}

static inline MUST_USE struct error *add_item(struct window *window, struct record_ref item,
					      struct timed_item timed)
{
	TRY_ALLOC(vec_push(&window->items.list, item) && vec_push(&window->timed, timed));
	return NULL;
}

static struct timed_item timed_item_of(const struct waits *waits, const struct waiter *thread,
				       enum time_category category, uint64_t start)
{
	return (struct timed_item){ .start = start,
				    .category = category,
				    .task = thread->base.task,
				    .cpu = thread->cpu,
				    .event = waits->events.shown_as[category],
				    .sample_event = KEY_NONE };
}

static enum time_category category_of(const struct waiter_cause *cause, enum thread_state state)
{
	/* A server that idles in io_uring is in iowait too, but can be interrupted. */
	if (state == THREAD_BLOCKED && cause->is_uninterruptible)
		return cause->reading & READING_IN_IOWAIT ? TIME_DISK : TIME_UNINTERRUPTIBLE;
	if (state == THREAD_BLOCKED)
		return TIME_BLOCKED;
	return state == THREAD_RUNNABLE && cause->is_woken ? TIME_RUNNABLE : TIME_PREEMPTED;
}

/* `waker` may be NULL. */
static MUST_USE struct error *add_wait(struct waits *waits, struct waiter *thread,
				       const struct state_span *span, uint64_t end,
				       const struct wait_waker *waker)
{
	bool is_old = span->state == THREAD_UNKNOWN || span->start < waits->watching_since;
	enum time_category category = category_of(&thread->cause, span->state);
	struct timed_item wait =
		timed_item_of(waits, thread, is_old ? TIME_ALREADY_WAITING : category,
			      is_old ? waits->watching_since : span->start);
	struct stream_counts *counts = waits->counts;

	if (end <= wait.start)
		return NULL;
	wait.sample_event = thread->sample ? waits->events.switches : KEY_NONE;
	wait.copy = thread->copy;
	if (!time_is_sleep(wait.category)) {
		wait.rival = thread->cause.rival;
		wait.has_rival = thread->cause.has_rival;
		wait.slept = thread->cause.slept;
	} else if (waker) {
		wait.waker = *waker;
		thread->cause.slept = end - wait.start;
	}
	TRY(add_item(waits->window, (struct record_ref){ end, thread->sample ?: no_record }, wait));
	thread->sample = thread->copy = NULL;
	if (!counts->first_time || wait.start < counts->first_time)
		counts->first_time = wait.start;
	counts->last_time = MAX(counts->last_time, end);
	return NULL;
}

/*
 * Shows the time on the CPU that no sample stands for, if it is more than `least`. Where threads
 * share a timer, what one lacks another has got in excess, and that must not count twice.
 */
static MUST_USE struct error *settle(struct waits *waits, struct waiter *thread, uint64_t time,
				     uint64_t least)
{
	bool lacks = thread->unsampled > 0;
	uint64_t amount = lacks ? (uint64_t)thread->unsampled : -(uint64_t)thread->unsampled;

	if (amount <= least || waits->events.shown_as[TIME_UNSAMPLED] == KEY_NONE)
		return NULL;
	thread->unsampled = 0;
	if (!lacks || amount <= waits->oversampled) {
		waits->oversampled += lacks ? -amount : amount;
		return NULL;
	}

	uint64_t start = time - MIN(amount - waits->oversampled, time);
	waits->oversampled = 0;
	return add_item(waits->window, (struct record_ref){ time, no_record },
			timed_item_of(waits, thread, TIME_UNSAMPLED, start));
}

/* The sum wraps around, so that a damaged recording is no worse than wrong. */
static void add_unsampled(struct waiter *thread, uint64_t time)
{
	thread->unsampled = (int64_t)((uint64_t)thread->unsampled + time);
}

static MUST_USE struct error *stop_watching_thread(struct waits *waits, struct waiter *thread,
						   uint64_t time)
{
	const struct waiter *first = thread_table_find(&waits->threads, thread->base.task.pid);
	struct state_span span = thread_span_until(&thread->base, time);

	/* A thread that execs takes its process's id, and no record ends its own. */
	if (span.state == THREAD_RUNNING && first && first->executed_at > span.start)
		thread->base.ended = true;
	if (thread->base.ended || !(thread->watched || is_known(thread, span.state)))
		return NULL;
	if (span.state == THREAD_RUNNING) {
		add_unsampled(thread, span.duration);
	} else {
		waits->counts->unfinished_waits += is_known(thread, span.state);
		TRY(add_wait(waits, thread, &span, time, NULL));
	}
	presume_waiting(thread);
	return thread->unsampled < 0 ? settle(waits, thread, time, 0) : NULL;
}

/* Ends the waits that are under way. */
static MUST_USE struct error *stop_watching(struct waits *waits, uint64_t time)
{
	if (!waits->watching_since)
		return NULL;
	thread_table_for_each(struct waiter, thread, &waits->threads)
		TRY(stop_watching_thread(waits, thread, time));
	thread_table_for_each(struct waiter, thread, &waits->threads)
		TRY(settle(waits, thread, time, 0));
	waits->watching_since = 0;
	return NULL;
}

static struct state_span wake(struct waiter *thread, uint64_t time)
{
	return thread_advance(&thread->base,
			      &(struct thread_event){ .time = time, .kind = THREAD_IS_WOKEN });
}

struct error *waiter_take_wakeup(struct waits *waits, struct waiter *thread, uint64_t time,
				 struct wait_waker waker)
{
	enum thread_state state = thread->base.state;
	const uint8_t *sample = thread->sample;

	/* A thread that is woken before it has begun to leave mostly stays on its CPU. */
	if (state == THREAD_RUNNING)
		thread->cause.is_woken = thread->cause.sleeps;
	if (state != THREAD_BLOCKED && (state != THREAD_UNKNOWN || !thread->watched))
		return NULL;

	struct state_span span = wake(thread, time);
	TRY(add_wait(waits, thread, &span, time, &waker));
	thread->cause.is_woken = true;
	return sample && !thread->sample ? keep_sample(waits, thread, sample) : NULL;
}

/* For a thread that gets a CPU: no wake-up was seen, but its run delay has grown ever since. */
static MUST_USE struct error *wake_by_run_delay(struct waits *waits, struct waiter *thread,
						const struct thread_news *news)
{
	uint64_t now = news->event.time;
	uint64_t before = thread->cause.reading, after = news->reading;
	/* The scheduler's clock may not have moved, but each wake-up has a wait after it. */
	uint64_t queued = ((after - before) & READING_RUN_DELAY) ?: 1;

	if (thread->base.state != THREAD_BLOCKED || !(before & after & READING_HAS_RUN_DELAY) ||
	    thread->base.since + queued >= now)
		return NULL;
	return waiter_take_wakeup(waits, thread, now - queued,
				  (struct wait_waker){ .has_time = true });
}

static MUST_USE struct error *take_while_watching(struct waits *waits, struct waiter *thread,
						  const struct thread_news *news)
{
	const struct thread_event *event = &news->event;
	enum thread_state was = thread->base.state;

	if (news->detail == NEWS_FOUND_ASLEEP)
		return thread->watched && !is_known(thread, was)
			       ? keep_sample(waits, thread, news->record)
			       : NULL;
	if (was == THREAD_UNKNOWN)
		thread->base.since =
			news->detail == NEWS_EXECUTED ? event->time : waits->watching_since;

	struct state_span span = thread_advance(&thread->base, event);
	if (span.outcome == SPAN_BROKEN)
		waits->counts->broken_waits += is_known(thread, was);
	else if (span.state == THREAD_RUNNING)
		add_unsampled(thread, span.duration);
	else
		TRY(add_wait(waits, thread, &span, event->time, NULL));
	if (was != THREAD_RUNNING || event->kind == THREAD_SWITCHES_IN)
		drop_sample(thread);
	if (span.state != THREAD_RUNNING || event->kind == THREAD_SWITCHES_IN)
		thread->cause = (struct waiter_cause){ 0 };
	if (event->kind == THREAD_BLOCKS)
		thread->cause.reading = news->reading;
	/* Another CPU may wake it while it is still on its way out. */
	if (thread->cause.is_woken && event->kind == THREAD_BLOCKS)
		wake(thread, event->time);
	if (event->kind == THREAD_SWITCHES_IN)
		return NULL;
	add_unsampled(thread, -news->sampled);
	thread->cpu = event->cpu;
	if (news->detail == NEWS_LEAVING)
		return keep_sample(waits, thread, news->record);
	return settle(waits, thread, event->time,
		      thread->base.ended ? 0 : PERIODS_OF_GRACE * waits->events.clock_period);
}

static MUST_USE struct error *take_news(struct waits *waits, const struct thread_news *news)
{
	const struct thread_event *event = &news->event;
	struct waiter *thread = thread_table_find(&waits->threads, event->task.tid)
					?: thread_table_begin(&waits->threads, event->task);

	TRY_ALLOC(thread);
	thread->base.task = event->task;
	if (event->kind == THREAD_IS_BORN) {
		drop_sample(thread);
		thread->unsampled = 0;
		thread->cause = (struct waiter_cause){ 0 };
		thread->watched = waits->events.follows_heirs;
		thread_advance(&thread->base, event);
		return NULL;
	}
	/* A thread that execs takes the id of its process, whose first thread may have ended. */
	if (news->detail == NEWS_EXECUTED) {
		thread->executed_at = event->time;
		if (thread->base.ended)
			presume_waiting(thread);
	}
	if (thread->base.ended)
		return NULL;
	if (event->kind == THREAD_SWITCHES_IN)
		TRY(wake_by_run_delay(waits, thread, news));
	if (news->detail == NEWS_LISTED)
		thread->watched |= thread->base.state == THREAD_UNKNOWN;
	else if (waits->watching_since)
		TRY(take_while_watching(waits, thread, news));
	else
		presume_waiting(thread);
	thread->base.ended = event->kind == THREAD_ENDS;
	return NULL;
}

/* False if the record says nothing of a thread's state. */
static bool read_news(const struct waits *waits, const struct record *record, uint32_t event,
		      struct thread_news *out)
{
	const struct sample_layout *layout = &waits->recording->events.items[event].layout;
	struct sample where;

	if (record->type == RECORD_SAMPLE) {
		/* A hardware event can strike in the middle of a switch, so it proves nothing. */
		if ((event != waits->events.clock && event != waits->events.switches) ||
		    !sample_read(layout, record, &where))
			return false;
		if (event == waits->events.clock)
			out->sampled = where.period;
		else
			out->detail = where.mode == MODE_USER ? NEWS_FOUND_ASLEEP : NEWS_LEAVING;
	} else if (!waits_depend_on(record->type) || !sample_read_trailer(layout, record, &where)) {
		return false;
	} else if (record->type == RECORD_COMM && record->misc & MISC_COMM_EXEC) {
		out->detail = NEWS_EXECUTED;
	} else if (!where.time && record->type != RECORD_FORK && record->type != RECORD_EXIT) {
		out->detail = NEWS_LISTED;
	} else {
		out->reading = switch_reading(layout, record);
	}
	return thread_event_read(record, &where, &out->event) || out->detail == NEWS_EXECUTED;
}

static MUST_USE struct error *follow(struct waits *waits, const struct record *record,
				     const struct thread_news *news)
{
	const struct thread_event *event = &news->event;
	bool is_mark = record->type == RECORD_SWITCH && event->task.tid == WATCH_MARK_TID;
	/* A file of a series repeats old forks and execs. */
	bool shows_the_time = news->detail <= NEWS_LEAVING && event->kind != THREAD_IS_BORN &&
			      event->kind != THREAD_ENDS;

	waits->marked |= is_mark;
	if (shows_the_time)
		waits->newest = MAX(waits->newest, event->time);
	if (is_mark && record->misc & MISC_SWITCH_OUT)
		return stop_watching(waits, event->time);
	if (!waits->watching_since && (is_mark || (shows_the_time && !waits->marked)))
		waits->watching_since = event->time;
	/* The idle task does not wait, and a task that is being reaped has no id. */
	return event->task.tid > 0 ? take_news(waits, news) : NULL;
}

/* Copies the samples that are still needed, before their window goes. */
static MUST_USE struct error *copy_borrowed(struct waits *waits)
{
	vec_for_each(tid, &waits->borrowers) {
		struct waiter *thread = thread_table_find(&waits->threads, *tid);

		if (!thread->sample || thread->copy)
			continue;

		struct record record = record_at(thread->sample, waits->recording->swapped);
		size_t size = (size_t)(record.body.end - thread->sample);
		TRY_ALLOC(thread->copy = malloc(size));
		thread->sample = memcpy(thread->copy, thread->sample, size);
	}
	waits->borrowers.count = 0;
	return NULL;
}

struct error *waits_make(struct waits *waits, struct window *window, struct record_refs *spare,
			 bool keeps_records)
{
	const struct recording *recording = waits->recording;

	waits_clear(window);
	order_exchange(&window->items, spare);
	window->items.list.count = 0;
	waits->window = window;
	vec_for_each(ref, &spare->list) {
		struct record record = record_at(ref->at, recording->swapped);
		uint32_t event = record.type < RECORD_ATTR ? recording_event_of(recording, &record)
							   : KEY_NONE;
		struct thread_news news = { .record = ref->at };

		if (waits_record_is_cause(waits, &record, event)) {
			TRY(waits_follow_cause(waits, &record, ref->at, event));
			continue;
		}
		if (event != KEY_NONE && read_news(waits, &record, event, &news))
			TRY(follow(waits, &record, &news));
		if (record.type == RECORD_SAMPLE ? event != waits->events.switches : keeps_records)
			TRY(add_item(window, *ref,
				     (struct timed_item){ .event = waits->events.clock }));
	}
	if (window->last)
		TRY(stop_watching(waits, waits->newest));
	return copy_borrowed(waits);
}

void waits_clear(struct window *window)
{
	vec_for_each(wait, &window->timed)
		if (wait->copy)
			free(wait->copy);
	window->timed.count = 0;
}

void waits_init(struct waits *waits, const struct recording *recording,
		struct stream_counts *counts)
{
	*waits = (struct waits){ .recording = recording,
				 .counts = counts,
				 .threads = THREAD_TABLE_OF(blank) };
}

void waits_release(struct waits *waits)
{
	thread_table_for_each(struct waiter, thread, &waits->threads)
		free(thread->copy);
	thread_table_release(&waits->threads);
	vec_release(&waits->borrowers);
	map_release(&waits->tids);
}
