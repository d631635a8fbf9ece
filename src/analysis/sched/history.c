#include "analysis/sched/history.h"

#include <math.h>

static bool takes_thread(const struct filter *filter, const struct sched_thread *thread)
{
	return filter_takes_number(&filter->pids, (uint32_t)thread->base.task.pid) &&
	       filter_takes_number(&filter->tids, (uint32_t)thread->base.task.tid);
}

static bool takes_priority(const struct sched_history *history, const struct sched_step *step)
{
	const struct ranges *priorities = &history->query->priorities;

	return !priorities->spans.count ||
	       ranges_contain(priorities,
			      (uint32_t)sched_event_priority(history->timeline, step->event));
}

/* False if nothing of it is left. */
static bool cut_to_time(const struct filter *filter, struct sched_step *step)
{
	if (step->kind != STEP_SWITCH || step->ran == SCHED_UNKNOWN || !step->ran)
		return filter_takes_time(filter, step->time);
	step->ran = filter_overlap(filter, step->time - step->ran, &step->time);
	return step->ran;
}

static MUST_USE struct error *add_run(struct sched_history *history, uint32_t thread, uint64_t ran,
				      uint64_t delay)
{
	struct history_sum *sum = sched_item(&history->threads, thread);

	TRY_ALLOC(sum && histogram_add_rounded(&sum->runs, ran));

	double distance = (double)ran - sum->mean;
	sum->mean += distance / (double)sum->runs.count;
	sum->squares += distance * ((double)ran - sum->mean);
	TRY_ALLOC(delay == SCHED_UNKNOWN || histogram_add_rounded(&sum->delays, delay));
	return NULL;
}

static MUST_USE struct error *blame_for_idling(struct sched_history *history,
					       const struct history_cpu *cpu,
					       const struct sched_step *step)
{
	TRY(add_run(history, cpu->last_thread, step->ran, SCHED_UNKNOWN));
	if (!cpu->last_stack)
		return NULL;

	uint32_t text =
		textset_add(&history->stack_texts, cpu->last_stack, strlen(cpu->last_stack));
	TRY_ALLOC(text != KEY_NONE);

	struct history_stack *stack = map_find_or_put(
		&history->stacks, MAP_KEY(step->cpu, text),
		(struct history_stack){ .text = cpu->last_stack, .cpu = step->cpu });
	TRY_ALLOC(stack);
	stack->idle += step->ran;
	stack->count++;
	return NULL;
}

static MUST_USE struct error *count(struct sched_history *history, const struct sched_step *step)
{
	const struct sched_thread *thread = step->thread;

	if (step->kind == STEP_MIGRATION) {
		struct history_sum *sum = sched_item(&history->threads, step->other->number);

		TRY_ALLOC(sum);
		sum->migrations++;
	}
	history->switches += step->kind == STEP_SWITCH;
	if (step->kind != STEP_SWITCH || step->ran == SCHED_UNKNOWN)
		return NULL;

	struct history_cpu *cpu = &history->cpus.items[step->cpu];
	cpu->has_switched = true;
	if (!sched_is_idle(thread))
		return history->query->only_idle
			       ? NULL
			       : add_run(history, thread->number, step->ran, thread->arrival.delay);
	cpu->idle += step->ran;
	return history->query->only_idle ? blame_for_idling(history, cpu, step) : NULL;
}

static bool takes_step(const struct sched_history *history, const struct sched_step *step)
{
	const struct history_query *query = history->query;

	if (!step->thread || !filter_takes_number(&query->filter.cpus, step->cpu) ||
	    !takes_priority(history, step))
		return false;
	if (step->kind != STEP_SWITCH)
		return takes_thread(&query->filter, step->thread) ||
		       takes_thread(&query->filter, step->other);
	return takes_thread(&query->filter, step->thread) &&
	       (!query->only_idle || sched_is_idle(step->thread) ||
		(step->other && sched_is_idle(step->other)));
}

static MUST_USE struct error *note_last_thread(struct sched_history *history,
					       const struct sched_step *step)
{
	struct history_cpu *cpu = sched_item(&history->cpus, step->cpu);

	TRY_ALLOC(cpu);
	if (step->kind == STEP_SWITCH && step->thread && !sched_is_idle(step->thread)) {
		cpu->last_thread = step->thread->number;
		cpu->last_stack = sched_event_stack(history->timeline, step->event);
	}
	return NULL;
}

static MUST_USE struct error *take_step(void *context, const struct sched_step *step)
{
	struct sched_history *history = context;
	const struct history_query *query = history->query;
	struct sched_step cut;

	if (query->sums)
		TRY(note_last_thread(history, step));
	if (!takes_step(history, step))
		return NULL;
	if (UNLIKELY(query->filter.times.count)) {
		cut = *step;
		step = &cut;
		if (!cut_to_time(&query->filter, &cut))
			return NULL;
	}
	if (query->sums)
		TRY(count(history, step));
	if (!history->show || (step->kind == STEP_MIGRATION && !query->migrations))
		return NULL;
	return history->show(history->context, step);
}

void sched_history_follow(struct sched_history *history, struct sched_timeline *timeline)
{
	const struct history_query *query = history->query;

	history->timeline = timeline;
	timeline->context = history;
	timeline->step = take_step;
	timeline->kinds = BIT(STEP_SWITCH) | (query->wakeups ? BIT(STEP_WAKEUP) : 0) |
			  (query->migrations || query->sums ? BIT(STEP_MIGRATION) : 0);
}

static int by_id(const void *first, const void *second)
{
	const struct sched_thread *a = ((const struct history_sum *)first)->thread,
				  *b = ((const struct history_sum *)second)->thread;

	return COMPARE(a->base.task.tid, b->base.task.tid) ?: COMPARE(a->number, b->number);
}

static int by_cpu_and_weight(const void *first, const void *second)
{
	const struct history_stack *a = first, *b = second;

	return COMPARE(a->cpu, b->cpu) ?: COMPARE(b->idle, a->idle) ?: strcmp(a->text, b->text);
}

static void history_sum_release(struct history_sum *sum)
{
	histogram_release(&sum->runs);
	histogram_release(&sum->delays);
}

void sched_history_finish(struct sched_history *history)
{
	const struct sched_timeline *timeline = history->timeline;
	uint64_t end = timeline->last_switch;
	size_t kept = 0;

	for (uint32_t number = 0; number < history->threads.count; number++) {
		struct history_sum sum = history->threads.items[number];

		if (number && sum.runs.count) {
			sum.thread = sched_thread_numbered(timeline, number);
			history->threads.items[kept++] = sum;
		} else {
			history_sum_release(&sum);
		}
	}
	history->threads.count = kept;
	vec_sort(&history->threads, by_id);
	vec_sort(&history->stacks, by_cpu_and_weight);
	history->duration =
		filter_overlap(&history->query->filter, timeline->first_switch ?: end, &end);
}

void sched_history_release(struct sched_history *history)
{
	vec_for_each(sum, &history->threads)
		history_sum_release(sum);
	vec_release(&history->threads);
	vec_release(&history->cpus);
	textset_release(&history->stack_texts);
	map_release(&history->stacks);
}

double history_sum_deviation(const struct history_sum *sum)
{
	double count = (double)sum->runs.count;

	return count < 2 || !sum->runs.total
		       ? 0
		       : 100 * sqrt(sum->squares / (count - 1) / count) / sum->mean;
}
