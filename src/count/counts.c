#include "count/counts.h"

#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"

void series_add(struct series *series, long double value)
{
	long double step = value - series->mean;

	series->mean += step / (long double)++series->count;
	series->squares += step * (value - series->mean);
}

double series_error(const struct series *series)
{
	double count = (double)series->count;

	return series->count < 2 ? 0 : sqrt((double)series->squares / (count - 1) / count);
}

static struct error *add_counter(struct sheet *sheet, struct keyset *known,
				 const struct event *event, const char *cgroup)
{
	bool merges = event->hybrid ? sheet->rules.merge_hybrid : sheet->rules.merge_boxes;
	uint64_t key[] = { event->origin, merges ? 0 : sheet->counter_of.count + 1,
			   cgroup ? hash_bytes(cgroup, strlen(cgroup)) : 0 };
	uint32_t number = keyset_add(known, key, COUNT_OF(key));

	TRY_ALLOC(number != KEY_NONE && vec_push(&sheet->counter_of, number));
	if (number < sheet->counters.count) {
		sheet->counters.items[number].event_count++;
		return NULL;
	}

	const char *name = merges ? event->written : event->name;
	/* name=TEXT gives the same name on every PMU. */
	if (!merges && event->has_siblings && text_equal(name, event->written))
		TRY_ALLOC(name = arena_format(&sheet->arena, "%s [%s]", name, event->pmu));
	TRY_ALLOC(vec_push(&sheet->counters, (struct counter){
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

struct error *sheet_init(struct sheet *sheet, struct sheet_rules rules,
			 const struct event_list *list, const char *const *cgroups)
{
	SCOPED(keyset) known = { 0 };

	sheet->rules = rules;
	for (size_t i = 0; i < list->events.count; i++)
		TRY(add_counter(sheet, &known, &list->events.items[i],
				cgroups ? cgroups[i] : NULL));
	if (rules.grouping == BY_NOTHING)
		TRY_ALLOC(sheet_place(sheet, &(struct location){ 0 }) != KEY_NONE);
	return NULL;
}

static struct place place_of(enum grouping grouping, const struct location *location)
{
	const struct cpu_position *at = &location->position;
	uint64_t socket = (uint64_t)at->socket << 44, die = socket | (uint64_t)at->die << 32;
	struct place place = { 0 };

#define LABEL(number, ...)               \
	(place.key = (uint64_t)(number), \
	 (void)snprintf(place.label, sizeof(place.label), __VA_ARGS__))
	if (grouping == BY_CPU)
		LABEL(location->cpu, "%d", location->cpu);
	else if (grouping == BY_CORE)
		LABEL(die | (uint32_t)at->core, "S%d-D%d-C%d", at->socket, at->die, at->core);
	else if (grouping == BY_DIE)
		LABEL(die, "S%d-D%d", at->socket, at->die);
	else if (grouping == BY_SOCKET)
		LABEL(socket, "S%d", at->socket);
	else if (grouping == BY_NODE)
		LABEL(location->node, "N%d", location->node);
	else if (grouping == BY_THREAD)
		LABEL(location->tid, "%.16s-%d", location->thread_name, location->tid);
#undef LABEL
	return place;
}

uint32_t sheet_place(struct sheet *sheet, const struct location *location)
{
	struct place place = place_of(sheet->rules.grouping, location);

	if (!vec_reserve(&sheet->places, 1) || !vec_reserve(&sheet->figures, sheet->counters.count))
		return KEY_NONE;

	uint32_t number = keyset_add(&sheet->place_keys, &place.key, 1);
	if (number != sheet->places.count)
		return number;
	sheet->places.items[sheet->places.count++] = place;
	for (size_t i = 0; i < sheet->counters.count; i++)
		sheet->figures.items[sheet->figures.count++] = (struct figure){ 0 };
	return number;
}

uint64_t stretch(uint64_t value, uint64_t enabled, uint64_t running)
{
	if (!running || running >= enabled)
		return value;

	unsigned __int128 scaled = ((unsigned __int128)value * enabled + running / 2) / running;
	return (uint64_t)MIN(scaled, UINT64_MAX);
}

void sheet_add(struct sheet *sheet, size_t event, uint32_t place, struct probe_reading rise,
	       bool on_task)
{
	struct figure *figure = sheet_figure(sheet, place, sheet->counter_of.items[event]);

	figure->round.value += rise.value;
	figure->round.enabled += rise.enabled;
	figure->round.running += rise.running;
	figure->round_estimate += stretch(rise.value, rise.enabled, rise.running);
	figure->round_missed += rise.running ? 0 : rise.enabled;
	figure->round_sources++;
	figure->on_task = on_task;
}

/*
 * On a hybrid processor a task's event is enabled, but not running, while the task is on the other
 * kind of core. That is no gap to be estimated: only the time that no sibling covered is.
 */
static void correct_hybrid(const struct sheet *sheet, size_t place, size_t counter)
{
	const struct counter *own = &sheet->counters.items[counter];
	struct figure *figure = sheet_figure(sheet, place, counter);
	uint64_t enabled = figure->round.enabled / own->event_count, covered = 0;
	size_t kinds = 0;

	figure->round_missed = 0;
	for (size_t i = 0; i < sheet->counters.count; i++) {
		const struct figure *sibling = sheet_figure(sheet, place, i);

		if (sheet->counters.items[i].event->origin == own->event->origin &&
		    sibling->round_sources) {
			covered += sibling->round.running;
			kinds += sheet->counters.items[i].event_count;
		}
	}
	/* With one kind alone, a gap cannot be told from time spent elsewhere. */
	if (kinds < 2) {
		figure->round_estimate = figure->round.value;
		figure->unscaled = true;
		return;
	}
	figure->round_estimate = stretch(figure->round.value, enabled, covered);
	figure->round.enabled = stretch(figure->round.running, enabled, covered);
}

static void close_figure(struct figure *figure, bool scale)
{
	const struct probe_reading *round = &figure->round;
	uint64_t estimate = stretch(figure->round_estimate, round->enabled,
				    round->enabled - figure->round_missed);

	/* A round in which the task did not run is a true 0, and belongs in the mean. */
	if (round->running || !round->enabled || figure->unscaled)
		series_add(&figure->value, scale ? estimate : round->value);
	figure->enabled += round->enabled;
	figure->running += round->running;
	figure->sources = figure->round_sources;
	figure->round = (struct probe_reading){ 0 };
	figure->round_estimate = figure->round_missed = figure->round_sources = 0;
}

void sheet_close_round(struct sheet *sheet, uint64_t elapsed, uint64_t duration)
{
	for (size_t place = 0; place < sheet->places.count; place++)
		for (size_t i = 0; i < sheet->counters.count; i++)
			if (sheet->counters.items[i].event->hybrid &&
			    sheet_figure(sheet, place, i)->on_task)
				correct_hybrid(sheet, place, i);
	vec_for_each(figure, &sheet->figures)
		close_figure(figure, sheet->rules.scale);
	series_add(&sheet->elapsed, elapsed);
	series_add(&sheet->duration, duration);
}

void sheet_restart(struct sheet *sheet)
{
	vec_for_each(figure, &sheet->figures)
		*figure = (struct figure){ 0 };
	sheet->elapsed = sheet->duration = sheet->user = sheet->system = (struct series){ 0 };
}

long double sheet_time_covered(const struct sheet *sheet, size_t place, size_t counter)
{
	const struct figure *figure = sheet_figure(sheet, place, counter);
	bool stretched = sheet->rules.scale && !figure->unscaled;

	return (long double)(stretched ? figure->enabled : figure->running) /
	       (long double)MAX(sheet->elapsed.count, 1);
}

long double sheet_value(const struct sheet *sheet, size_t place, size_t counter)
{
	const struct figure *figure = sheet_figure(sheet, place, counter);

	return figure->running ? figure->value.mean * sheet->counters.items[counter].event->scale
			       : NAN;
}

void sheet_release(struct sheet *sheet)
{
	vec_release(&sheet->counters);
	vec_release(&sheet->counter_of);
	vec_release(&sheet->places);
	vec_release(&sheet->figures);
	arena_release(&sheet->arena);
	keyset_release(&sheet->place_keys);
}
