/*
 * One value of each task, such as its name or its address space, as it changed
 * over time. The values are borrowed pointers. Threads may look while none makes a change.
 */
#pragma once

#include "base/map.h"
#include "base/sort.h"
#include "maps/map_history.h"

/* A value that holds from `time` until the next change. */
struct task_change {
	uint64_t time;
	const void *value;
};

struct task_value {
	VEC(struct task_change) changes;
	bool missed; /* its task was gone at the last look, and nothing has changed since */
};

/* A pid or tid that is used again just continues its history. */
struct task_values {
	MAP(struct task_value) of; /* by pid or tid */
};

static inline struct task_value *history_of(struct task_values *all, int32_t id)
{
	return map_add(&all->of, MAP_KEY((uint32_t)id), NULL);
}

static inline const struct task_value *find_history(const struct task_values *all, int32_t id)
{
	return map_find(&all->of, MAP_KEY((uint32_t)id));
}

static inline const void *newest_value(const struct task_value *history)
{
	return history && history->changes.count ? vec_last(&history->changes).value : NULL;
}

/* A change that comes out of order replaces the newest one, so the past is never rewritten. */
static inline MUST_USE struct error *set_value(struct task_value *history, uint64_t time,
					       const void *value)
{
	TRY_ALLOC(history);
	history->missed = false;
	if (value == newest_value(history))
		return NULL;
	if (history->changes.count && vec_last(&history->changes).time >= time)
		vec_last(&history->changes).value = value;
	else
		TRY_ALLOC(vec_push(&history->changes, (struct task_change){ time, value }));
	return NULL;
}

/* The value at `time`. Narrows the snapshot's span to that in which the value holds. */
static inline const void *value_at(const struct task_value *history, uint64_t time,
				   struct thread_snapshot *snapshot)
{
	if (!history)
		return NULL;

	const struct task_change *changes = history->changes.items;
	size_t before = count_up_to(changes, history->changes.count, sizeof(*changes), time);
	if (before < history->changes.count)
		snapshot->until = MIN(snapshot->until, changes[before].time);
	if (!before)
		return NULL;
	snapshot->since = MAX(snapshot->since, changes[before - 1].time);
	return changes[before - 1].value;
}

static inline void task_values_release(struct task_values *all)
{
	vec_for_each(history, &all->of)
		vec_release(&history->changes);
	map_release(&all->of);
}
