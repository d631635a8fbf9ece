#include "count/counts.h"

#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"

void series_add(struct count_series *series, long double value)
{
	long double step = value - series->mean;

	series->mean += step / (long double)++series->count;
	series->squares += step * (value - series->mean);
}

double series_error(const struct count_series *series)
{
	double count = (double)series->count;

	return series->count < 2 ? 0 : sqrt((double)series->squares / (count - 1) / count);
}

static MUST_USE struct error *add_counter(struct counts *counts, struct keyset *known,
					  const struct event *event, const char *cgroup)
{
	bool merges = event->hybrid ? counts->rules.merge_hybrid : counts->rules.merge_boxes;
	uint64_t key[] = { event->origin, merges ? 0 : counts->counter_of.count + 1,
			   cgroup ? hash_bytes(cgroup, strlen(cgroup)) : 0 };
	uint32_t number = keyset_add(known, key, COUNT_OF(key));

	TRY_ALLOC(number != KEY_NONE && vec_push(&counts->counter_of, number));
	if (number < counts->counters.count) {
		counts->counters.items[number].event_count++;
		return NULL;
	}

	const char *name = merges ? event->written : event->name;
	/* name=TEXT gives the same name on every PMU. */
	if (!merges && event->has_siblings && text_equal(name, event->written))
		TRY_ALLOC(name = arena_format(&counts->arena, "%s [%s]", name, event->pmu));
	TRY_ALLOC(vec_push(&counts->counters, (struct counter){
						      .event = event,
						      .event_count = 1,
						      .asked = event->written,
						      .name = name,
						      .cgroup = cgroup,
						      .merged = merges,
						      .supported = true,
					      }));
	return NULL;
}

struct error *counts_init(struct counts *counts, struct counts_rules rules,
			  const struct event_list *list, const char *const *cgroups)
{
	SCOPED(keyset) known = { 0 };

	counts->rules = rules;
	for (size_t i = 0; i < list->events.count; i++)
		TRY(add_counter(counts, &known, &list->events.items[i],
				cgroups ? cgroups[i] : NULL));
	if (rules.grouping == BY_NOTHING)
		TRY_ALLOC(counts_aggregate(counts, &(struct reading_origin){ 0 }) != KEY_NONE);
	return NULL;
}

static struct count_aggregate aggregate_of(enum grouping grouping,
					   const struct reading_origin *origin)
{
	const struct cpu_position *at = &origin->position;
	uint64_t socket = (uint64_t)at->socket << 44, die = socket | (uint64_t)at->die << 32;
	struct count_aggregate aggregate = { .whole_core = origin->whole_core };

#define LABEL(number, ...)                   \
	(aggregate.key = (uint64_t)(number), \
	 (void)snprintf(aggregate.label, sizeof(aggregate.label), __VA_ARGS__))
	if (origin->whole_core)
		LABEL(BIT(63) | die | (uint32_t)at->core, "S%d-D%d-C%d", at->socket, at->die,
		      at->core);
	else if (grouping == BY_CPU)
		LABEL(origin->cpu, "%d", origin->cpu);
	else if (grouping == BY_CLUSTER)
		LABEL(die | (uint32_t)origin->cluster, "S%d-D%d-CLS%d", at->socket, at->die,
		      origin->cluster);
	else if (grouping == BY_CACHE)
		LABEL(die | (uint64_t)origin->cache.level << 24 | (uint32_t)origin->cache.id,
		      "S%d-D%d-L%d-ID%d", at->socket, at->die, origin->cache.level,
		      origin->cache.id);
	else if (grouping == BY_CORE)
		LABEL(die | (uint32_t)at->core, "S%d-D%d-C%d", at->socket, at->die, at->core);
	else if (grouping == BY_DIE)
		LABEL(die, "S%d-D%d", at->socket, at->die);
	else if (grouping == BY_SOCKET)
		LABEL(socket, "S%d", at->socket);
	else if (grouping == BY_NODE)
		LABEL(origin->node, "N%d", origin->node);
	else if (grouping == BY_THREAD)
		LABEL(origin->tid, "%.16s-%d", origin->thread_name, origin->tid);
#undef LABEL
	return aggregate;
}

uint32_t counts_aggregate(struct counts *counts, const struct reading_origin *origin)
{
	struct count_aggregate aggregate = aggregate_of(counts->rules.grouping, origin);
	uint32_t number = keyset_find(&counts->aggregates.keys, &aggregate.key, 1);

	if (number != KEY_NONE)
		return number;
	if (!vec_reserve(&counts->cells, counts->counters.count) ||
	    !map_put(&counts->aggregates, MAP_KEY(aggregate.key), aggregate))
		return KEY_NONE;
	for (size_t i = 0; i < counts->counters.count; i++)
		counts->cells.items[counts->cells.count++] = (struct count_cell){ 0 };
	return (uint32_t)counts->aggregates.count - 1;
}

uint64_t stretch(uint64_t value, uint64_t enabled, uint64_t running)
{
	if (!running || running >= enabled)
		return value;

	unsigned __int128 scaled = ((unsigned __int128)value * enabled + running / 2) / running;
	return (uint64_t)MIN(scaled, UINT64_MAX);
}

void counts_add(struct counts *counts, size_t event, uint32_t aggregate,
		struct counter_reading rise, bool on_task)
{
	struct count_cell *cell = counts_cell(counts, aggregate, counts->counter_of.items[event]);

	assert(aggregate < counts->aggregates.count);
	cell->round.value += rise.value;
	cell->round.enabled += rise.enabled;
	cell->round.running += rise.running;
	cell->round_estimate += stretch(rise.value, rise.enabled, rise.running);
	cell->round_missed += rise.running ? 0 : rise.enabled;
	cell->round_sources++;
	cell->on_task = on_task;
}

/*
 * On a hybrid processor a task's event is enabled, but not running, while the task is on the other
 * kind of core. That is no gap to be estimated: only the time that no sibling covered is.
 */
static void correct_hybrid(const struct counts *counts, size_t aggregate, size_t counter)
{
	const struct counter *own = &counts->counters.items[counter];
	struct count_cell *cell = counts_cell(counts, aggregate, counter);
	uint64_t enabled = cell->round.enabled / own->event_count, covered = 0;
	size_t kinds = 0;

	cell->round_missed = 0;
	for (size_t i = 0; i < counts->counters.count; i++) {
		const struct count_cell *sibling = counts_cell(counts, aggregate, i);

		if (counts->counters.items[i].event->origin == own->event->origin &&
		    sibling->round_sources) {
			covered += sibling->round.running;
			kinds += counts->counters.items[i].event_count;
		}
	}
	/* With one kind alone, a gap cannot be told from time spent elsewhere. */
	if (kinds < 2) {
		cell->round_estimate = cell->round.value;
		cell->unscaled = true;
		return;
	}
	cell->round_estimate = stretch(cell->round.value, enabled, covered);
	cell->round.enabled = stretch(cell->round.running, enabled, covered);
}

static void close_cell(struct count_cell *cell, bool scale)
{
	const struct counter_reading *round = &cell->round;
	uint64_t estimate =
		stretch(cell->round_estimate, round->enabled, round->enabled - cell->round_missed);

	/* A round in which the task did not run is a true 0, and belongs in the mean. */
	if (round->running || !round->enabled || cell->unscaled)
		series_add(&cell->value, scale ? estimate : round->value);
	cell->raw += round->value;
	cell->enabled += round->enabled;
	cell->running += round->running;
	cell->sources = cell->round_sources;
	cell->round = (struct counter_reading){ 0 };
	cell->round_estimate = cell->round_missed = cell->round_sources = 0;
}

void counts_close_round(struct counts *counts, uint64_t elapsed, uint64_t duration)
{
	for (size_t aggregate = 0; aggregate < counts->aggregates.count; aggregate++)
		for (size_t i = 0; i < counts->counters.count; i++)
			if (counts->counters.items[i].event->hybrid &&
			    counts_cell(counts, aggregate, i)->on_task)
				correct_hybrid(counts, aggregate, i);
	vec_for_each(cell, &counts->cells)
		close_cell(cell, counts->rules.scale);
	series_add(&counts->elapsed, elapsed);
	series_add(&counts->duration, duration);
}

void counts_restart(struct counts *counts)
{
	vec_for_each(cell, &counts->cells)
		*cell = (struct count_cell){ 0 };
	counts->elapsed = counts->duration = counts->user = counts->system =
		(struct count_series){ 0 };
}

long double counts_time_covered(const struct counts *counts, size_t aggregate, size_t counter)
{
	const struct count_cell *cell = counts_cell(counts, aggregate, counter);
	bool stretched = counts->rules.scale && !cell->unscaled;

	return (long double)(stretched ? cell->enabled : cell->running) /
	       (long double)MAX(counts->elapsed.count, 1);
}

long double counts_value(const struct counts *counts, size_t aggregate, size_t counter)
{
	const struct count_cell *cell = counts_cell(counts, aggregate, counter);

	return cell->running ? cell->value.mean * counts->counters.items[counter].event->scale
			     : NAN;
}

void counts_release(struct counts *counts)
{
	vec_release(&counts->counters);
	vec_release(&counts->counter_of);
	map_release(&counts->aggregates);
	vec_release(&counts->cells);
	arena_release(&counts->arena);
}
