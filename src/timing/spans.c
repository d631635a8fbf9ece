#include "timing/spans.h"

/* Too short to move to another CPU, do something there, and come back. */
#define NO_ROUND_TRIP (20 * NS_PER_US)

void span_tracker_check_for_loss(struct span_tracker *tracker, struct tracked_thread *thread,
				 uint32_t cpu)
{
	uint64_t from = thread->last_time ?: thread->since, now = tracker->now;
	bool stayed = thread->is_pinned || (tracker->sees_switches ? thread->state == THREAD_RUNNING
								   : now - from < NO_ROUND_TRIP);

	if (stayed && cpu == thread->last_cpu ? !lost_on_cpu(&tracker->losses, cpu, from, now)
					      : !lost_on_any_cpu(&tracker->losses, from, now))
		return;
	thread->state = THREAD_UNKNOWN;
	thread->last_time = now;
	thread->is_pinned = false;
	span_drop(tracker, thread, SPAN_LOST);

	struct state_span span = thread_span_until(thread, now);
	span.outcome = SPAN_LOST;
	tracker->state_ended(tracker->context, thread, &span);
}

void span_tracker_catch_up(struct span_tracker *tracker, struct tracked_thread *thread)
{
	span_tracker_check_for_loss(tracker, thread, thread->last_cpu);

	struct state_span span = thread_span_until(thread, tracker->now);
	tracker->state_ended(tracker->context, thread, &span);
}

struct error *span_tracker_take(struct span_tracker *tracker, const struct thread_event *event,
				struct tracked_thread **out)
{
	bool is_birth = event->kind == THREAD_IS_BORN;

	*out = NULL;
	TRY(span_tracker_tick(tracker, event));
	if (event->kind == THREAD_EVENTS_LOST || (event->task.tid <= 0 && !is_birth))
		return NULL;

	struct tracked_thread *thread = thread_table_find(&tracker->threads, event->task.tid);
	if (UNLIKELY(!thread || is_birth || (thread->ended && event->kind == THREAD_WORKS)))
		TRY_ALLOC(thread = thread_table_begin(&tracker->threads, event->task));
	if (thread->ended)
		return NULL;
	if (event->kind < THREAD_IS_WOKEN)
		thread->task.pid = event->task.pid;

	struct state_span span = span_tracker_advance(tracker, thread, event->kind, event->cpu);
	if (!is_birth)
		tracker->state_ended(tracker->context, thread, &span);
	if (UNLIKELY(thread->ended)) {
		span_tracker_check_for_loss(tracker, thread, event->cpu);
		span_drop(tracker, thread, SPAN_UNFINISHED);
	}
	*out = thread;
	return NULL;
}

void span_tracker_release(struct span_tracker *tracker)
{
	thread_table_release(&tracker->threads);
	losses_release(&tracker->losses);
}

struct error *span_sums_add(struct span_sums *sums, const struct span *span, bool marked)
{
	struct span_sum *sum = map_add(&sums->list, span->key, NULL);

	TRY_ALLOC(sum);
	sum->marked += marked;
	sum->squares += (double)span->duration * (double)span->duration;
	TRY_ALLOC(histogram_add_rounded(&sum->durations, span->duration));
	return NULL;
}

struct error *span_sums_add_untimed(struct span_sums *sums, const struct span *span, bool marked)
{
	struct span_sum *sum = map_add(&sums->list, span->key, NULL);

	TRY_ALLOC(sum);
	sum->marked += marked;
	sum->untimed++;
	return NULL;
}

void span_sums_release(struct span_sums *sums)
{
	vec_for_each(sum, &sums->list)
		histogram_release(&sum->durations);
	map_release(&sums->list);
}
