#include "analysis/export/lane_states.h"

#include "abi/off_cpu.h"
#include "base/sort.h"
#include "timing/spans.h"
#include "timing/thread_log.h"

struct lane_thread {
	struct tracked_thread base;
	uint64_t born, executed_at, ended_at;
	struct lane_intervals intervals;
};

struct state_follower {
	struct span_tracker tracker;
	const struct filter *filter;
	uint64_t watching_since; /* nothing is known of the time before */
	bool paused, failed;
};

static const struct lane_thread blank;

static void state_follower_release(struct state_follower *follower)
{
	thread_table_for_each(struct lane_thread, thread, &follower->tracker.threads)
		lane_intervals_release(&thread->intervals);
	span_tracker_release(&follower->tracker);
}

static enum lane_state lane_state_of(enum thread_state state)
{
	return state == THREAD_RUNNING	 ? LANE_RUNNING
	       : state == THREAD_BLOCKED ? LANE_BLOCKED
					 : LANE_RUNNABLE;
}

static void add_span(void *context, void *entry, const struct state_span *span)
{
	struct state_follower *follower = context;
	struct lane_thread *thread = entry;
	struct lane_intervals *intervals = &thread->intervals;
	struct lane_interval interval = { .start = MAX(span->start, follower->watching_since),
					  .end = span->start + span->duration,
					  .row = KEY_NONE,
					  .waker = KEY_NONE,
					  .state = lane_state_of(span->state) };

	if (!follower->tracker.sees_switches || follower->paused || span->outcome != SPAN_WHOLE ||
	    span->state == THREAD_UNKNOWN || interval.end <= interval.start ||
	    !filter_takes_number(&follower->filter->cpus, thread->base.last_cpu))
		return;
	/* An exec does not interrupt its thread. */
	if (intervals->list.count && vec_last(&intervals->list).end == interval.start &&
	    vec_last(&intervals->list).state == interval.state)
		vec_last(&intervals->list).end = interval.end;
	else
		follower->failed |= !vec_push(&intervals->list, interval);
}

static void no_span_dropped(void *context, void *entry, enum span_outcome why)
{
	(void)context, (void)entry, (void)why;
}

/* Ends the states that are under way. */
static void stop_watching(struct state_follower *follower)
{
	struct span_tracker *tracker = &follower->tracker;

	thread_table_for_each(struct lane_thread, thread, &tracker->threads) {
		const struct lane_thread *leader =
			thread_table_find(&tracker->threads, thread->base.task.pid);

		if (thread->base.ended)
			continue;
		/* A thread that execs takes its process's id, and no record ends its own. */
		if (leader && leader != thread && leader->executed_at > thread->base.since) {
			thread->base.ended = true;
			thread->ended_at = leader->executed_at;

			struct state_span span = thread_span_until(&thread->base, thread->ended_at);
			add_span(follower, thread, &span);
		} else {
			span_tracker_catch_up(tracker, &thread->base);
			thread->base.state = THREAD_UNKNOWN;
		}
	}
	follower->paused = true;
}

/* The recorder repeats its mark for as long as it watches. */
static void take_mark(struct state_follower *follower, const struct thread_event *mark)
{
	follower->tracker.now = mark->time;
	if (mark->kind != THREAD_SWITCHES_IN) {
		if (!follower->paused)
			stop_watching(follower);
	} else if (follower->paused || !follower->watching_since) {
		follower->paused = false;
		follower->watching_since = mark->time;
	}
}

static bool is_mark(const struct thread_event *event)
{
	return event->task.tid == WATCH_MARK_TID && event->kind != THREAD_EVENTS_LOST;
}

static MUST_USE struct error *take_event(struct state_follower *follower,
					 const struct thread_event *event)
{
	bool is_exec = event->kind == THREAD_WORKS;
	struct tracked_thread *tracked;

	TRY(span_tracker_take(&follower->tracker, event, &tracked));
	if (!tracked)
		return NULL;

	struct lane_thread *thread = (struct lane_thread *)tracked;
	/* The recorded command is first seen at its exec, and so is a thread that takes over an id.
	 */
	if (is_exec && !thread->born && !thread->executed_at && thread->intervals.list.count <= 1) {
		thread->born = event->time;
		thread->intervals.list.count = 0;
	}
	if (event->kind == THREAD_IS_BORN && !thread->born)
		thread->born = event->time;
	if (is_exec)
		thread->executed_at = event->time;
	if (tracked->ended)
		thread->ended_at = event->time;
	return NULL;
}

/* A loss is told only when it is over, so all are found before any thread is followed. */
static MUST_USE struct error *find_losses(const struct thread_log *log,
					  const struct stream_counts *counts, struct losses *out)
{
	if (!log->has_switches || !stream_lost(counts))
		return losses_complete(out, false);
	vec_for_each(event, &log->events)
		if (!is_mark(event))
			TRY(losses_see(out, event->cpu, event->time,
				       event->kind == THREAD_EVENTS_LOST));
	return losses_complete(out, counts->lost_at_close > counts->lost_in_rings);
}

/* Not by births and execs, since a file of a series repeats old ones. */
static void widen_range(const struct thread_log *log, struct time_range *range)
{
	vec_for_each(event, &log->events)
		if (event->kind != THREAD_IS_BORN && event->kind != THREAD_WORKS &&
		    !is_mark(event)) {
			if (event->kind != THREAD_ENDS)
				range->first = MIN(range->first, event->time);
			range->last = MAX(range->last, event->time);
		}
}

struct error *lane_states_follow(struct pipeline *pipeline, struct lanes *lanes)
{
	struct thread_log *log = pipeline_thread_log(pipeline);
	SCOPED(state_follower) follower = { .filter = &pipeline_options(pipeline)->filter };
	struct span_tracker *tracker = &follower.tracker;

	*tracker = (struct span_tracker){ .context = &follower,
					  .state_ended = add_span,
					  .span_dropped = no_span_dropped,
					  .sees_switches = log->has_switches,
					  .threads = THREAD_TABLE_OF(blank) };
	TRY_ALLOC(sort_by_first_word(log->events.items, log->events.count,
				     sizeof(*log->events.items)));
	TRY(find_losses(log, &pipeline_counts(pipeline)->records, &tracker->losses));
	widen_range(log, &lanes->range);
	vec_for_each(event, &log->events)
		if (is_mark(event))
			take_mark(&follower, event);
		else
			TRY(take_event(&follower, event));
	tracker->now = MAX(tracker->now, lanes->range.last);
	stop_watching(&follower);

	TRY_ALLOC(!follower.failed && vec_reserve(&lanes->list, tracker->threads.count));
	thread_table_for_each(struct lane_thread, thread, &tracker->threads) {
		lanes->list.items[lanes->list.count++] =
			(struct lane){ .born = thread->born,
				       .end = thread->ended_at ?: UINT64_MAX,
				       .task = thread->base.task,
				       .is_shown = true,
				       .intervals = thread->intervals };
		thread->intervals = (struct lane_intervals){ 0 };
	}
	return NULL;
}
