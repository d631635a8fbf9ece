#include "analysis/sched/latency.h"

#include <inttypes.h>

static inline MUST_USE struct error *add_runtime(struct sched_latency *latency,
						 const struct sched_step *step)
{
	struct latency_row *row = sched_item(&latency->of_thread, step->thread->number);

	TRY_ALLOC(row);
	row->runtime += step->ran;
	return NULL;
}

static inline MUST_USE struct error *add_delay(struct sched_latency *latency,
					       const struct sched_step *step)
{
	struct latency_row *row = sched_item(&latency->of_thread, step->other->number);
	uint64_t delay = step->other->arrival.delay;

	TRY_ALLOC(row);
	if (delay == SCHED_UNKNOWN) {
		row->untimed++;
		return NULL;
	}
	if (delay > row->delays.most || !row->delays.count)
		row->worst_end = step->time;
	TRY_ALLOC(histogram_add_rounded(&row->delays, delay));
	return NULL;
}

static MUST_USE struct error *take_step(void *context, const struct sched_step *step)
{
	struct sched_latency *latency = context;

	if (!filter_takes_number(&latency->query->cpus, step->cpu))
		return NULL;
	if (step->kind == STEP_RUNTIME)
		return latency->times_runs && step->thread->arrival.time != SCHED_UNKNOWN
			       ? NULL
			       : add_runtime(latency, step);
	if (latency->times_runs && step->thread && step->ran != SCHED_UNKNOWN)
		TRY(add_runtime(latency, step));
	return step->other ? add_delay(latency, step) : NULL;
}

void sched_latency_follow(struct sched_latency *latency, struct sched_timeline *timeline)
{
	latency->times_runs = timeline->events.of_tasks && timeline->events.reader.has_switches;
	timeline->context = latency;
	timeline->step = take_step;
	timeline->kinds = BIT(STEP_SWITCH) | BIT(STEP_RUNTIME);
}

static MUST_USE struct error *merge(struct latency_row *into, const struct latency_row *from)
{
	if (from->delays.most > into->delays.most || !into->delays.count)
		into->worst_end = from->worst_end;
	into->threads++;
	into->runtime += from->runtime;
	into->untimed += from->untimed;
	TRY_ALLOC(histogram_merge(&into->delays, &from->delays));
	return NULL;
}

static MUST_USE struct error *make_rows(struct sched_latency *latency,
					const struct sched_timeline *timeline)
{
	SCOPED(textset) names = { 0 };

	for (uint32_t number = 1; number < latency->of_thread.count; number++) {
		const struct latency_row *own = &latency->of_thread.items[number];
		const struct sched_thread *thread = sched_thread_numbered(timeline, number);

		/* Of a task that others only mention, any number of runs is missing. */
		if (((timeline->events.of_tasks || timeline->gaps) && !thread->is_watched) ||
		    !(own->runtime || own->delays.count || own->untimed))
			continue;

		size_t index = latency->query->by_thread
				       ? latency->rows.count
				       : textset_add(&names, thread->name, strlen(thread->name));
		TRY_ALLOC(index != KEY_NONE);
		if (index == latency->rows.count)
			TRY_ALLOC(vec_push(&latency->rows,
					   (struct latency_row){ .name = thread->name,
								 .tid = thread->base.task.tid }));
		TRY(merge(&latency->rows.items[index], own));
	}
	return NULL;
}

static uint64_t value_of(const struct latency_row *row, enum latency_key key)
{
	const uint64_t values[] = {
		[LATENCY_MEAN] = row->delays.total / MAX(row->delays.count, 1),
		[LATENCY_MOST] = row->delays.most,
		[LATENCY_COUNT] = row->delays.count,
		[LATENCY_RUNTIME] = row->runtime,
		[LATENCY_P99] = row->p99,
		[LATENCY_TID] = (uint32_t)row->tid,
	};

	return values[key];
}

static int highest_first(const void *first, const void *second, void *context)
{
	const struct latency_query *query = ((const struct sched_latency *)context)->query;

	for (size_t i = 0; i < query->key_count + LATENCY_KEYS; i++) {
		enum latency_key key = i < query->key_count
					       ? query->keys[i]
					       : (enum latency_key)(i - query->key_count);
		uint64_t a = value_of(first, key), b = value_of(second, key);

		if (a != b)
			return a > b ? -1 : 1;
	}
	return strcmp(((const struct latency_row *)first)->name,
		      ((const struct latency_row *)second)->name);
}

static void explain(const struct sched_latency *latency, const struct sched_timeline *timeline,
		    struct notes *notes)
{
	uint64_t all = latency->count + latency->untimed;
	/* A thread that is woken before it has left its CPU causes a few in any recording. */
	bool is_usual = !timeline->events.of_tasks && !timeline->tracker.losses.any &&
			latency->untimed <= all / 20;

	if (latency->untimed)
		notes_add_share(
			notes, is_usual ? 0 : percent_of(latency->untimed, all),
			"%" PRIu64 " of %" PRIu64
			" delays are left out, as the recording does not show when they began",
			latency->untimed, all);
	if (!sched_holds(&timeline->events, SCHED_ACCOUNTS))
		notes_add(notes, "run times are unknown without sched:sched_stat_runtime\n"
				 "'tacho sched timehist -s' works them out from the switches.");
}

struct error *sched_latency_finish(struct sched_latency *latency,
				   const struct sched_timeline *timeline, struct notes *notes)
{
	TRY(make_rows(latency, timeline));
	vec_for_each(row, &latency->rows) {
		row->p50 = histogram_percentile(&row->delays, 50);
		row->p90 = histogram_percentile(&row->delays, 90);
		row->p99 = histogram_percentile(&row->delays, 99);
		latency->runtime += row->runtime;
		latency->count += row->delays.count;
		latency->untimed += row->untimed;
	}
	if (latency->rows.count)
		qsort_r(latency->rows.items, latency->rows.count, sizeof(struct latency_row),
			highest_first, latency);
	explain(latency, timeline, notes);
	return NULL;
}

void sched_latency_release(struct sched_latency *latency)
{
	vec_for_each(row, &latency->of_thread)
		histogram_release(&row->delays);
	vec_for_each(row, &latency->rows)
		histogram_release(&row->delays);
	vec_release(&latency->of_thread);
	vec_release(&latency->rows);
}
