#include "count/planned.h"

#include <math.h>

#include "base/text.h"
#include "count/constants.h"
#include "count/vendor_metrics.h"
#include "explain/facts.h"

static bool may_group(const struct metrics *metrics, const struct metric *metric,
		      const struct system *system)
{
	uint32_t flags = metric->definition.vendor ? metric->definition.vendor->entry.flags : 0;

	if (metrics->setup.group_a_run)
		return true;
	return !metrics->setup.no_group && !(flags & ENTRY_UNGROUPED) &&
	       !(flags & ENTRY_UNGROUPED_WITH_SMT && smt_is_on(system)) &&
	       !(flags & ENTRY_UNGROUPED_WITH_WATCHDOG &&
		 kernel_setting(system, "nmi_watchdog", 0) > 0);
}

static MUST_USE struct error *place(struct metrics *metrics, struct event_list *list,
				    struct metric *metric, size_t first, size_t end)
{
	const struct placing placing = {
		.grouped = may_group(metrics, metric, list->system),
		.first_group = metrics->setup.no_merge ? metrics->plan.groups.count : 0,
	};

	return event_plan_place(&metrics->plan, list, placing, metric->members + first,
				end - first);
}

/* The largest go first, since the small ones may fit into their groups. Thresholds come last. */
struct error *planned_arrange(struct metrics *metrics, struct event_list *list)
{
	for (size_t size = MAX_OPERANDS + 1; size-- > 0;)
		vec_for_each(metric, &metrics->all)
			if (metric->members && metric->formula.value_operand_count == size)
				TRY(place(metrics, list, metric, 0, size));
	vec_for_each(metric, &metrics->all)
		if (metric->members)
			TRY(place(metrics, list, metric, metric->formula.value_operand_count,
				  metric->formula.operand_count + 1));
	return NULL;
}

static bool same_cgroup(const struct counter *a, const struct counter *b)
{
	return text_equal(a->cgroup ?: "", b->cgroup ?: "");
}

/* The first counter of that member, from `start` on, that is in the same cgroup as `like`. */
static uint32_t find_part(const struct counts *counts, size_t start, uint32_t member,
			  const struct counter *like)
{
	for (size_t i = start; i < counts->counters.count; i++) {
		const struct counter *counter = &counts->counters.items[i];

		if (counter->event->member == member + 1 &&
		    (counter->event->tool || same_cgroup(counter, like)))
			return (uint32_t)i;
	}
	return KEY_NONE;
}

struct error *planned_link_parts(struct metrics *metrics, const struct counts *counts)
{
	TRY_ALLOC(metrics->next_part = arena_array(&metrics->arena, counts->counters.count + 1,
						   sizeof(*metrics->next_part)));
	for (size_t i = 0; i < counts->counters.count; i++) {
		const struct counter *counter = &counts->counters.items[i];

		if (counter->event->member)
			metrics->next_part[i] =
				find_part(counts, i + 1, counter->event->member - 1, counter);
	}
	return NULL;
}

static MUST_USE struct error *bind_at(struct metrics *metrics, const struct counts *counts,
				      struct metric_binding binding)
{
	const struct metric *metric = &metrics->all.items[binding.metric];
	size_t count = metric->formula.operand_count;
	uint32_t *counters = arena_array(&metrics->arena, count + 1, sizeof(*counters));

	TRY_ALLOC(binding.counters = counters);
	for (size_t i = 0; i < count; i++) {
		counters[i] = KEY_NONE;
		if (metric->members[i] == KEY_NONE)
			continue;
		counters[i] = find_part(counts, 0, metric->members[i],
					&counts->counters.items[binding.host]);
		if (counters[i] == KEY_NONE)
			return NULL;
	}
	TRY_ALLOC(vec_push(&metrics->bindings, binding));
	return NULL;
}

/* Once for each cgroup. */
struct error *planned_bind(struct metrics *metrics, const struct counts *counts, size_t index)
{
	const uint32_t *member = metrics->all.items[index].members;

	while (*member == KEY_NONE)
		member++;
	for (size_t host = 0; host < counts->counters.count; host++) {
		const struct counter *counter = &counts->counters.items[host];

		if (counter->event->member == *member + 1 &&
		    find_part(counts, 0, *member, counter) == host)
			TRY(bind_at(metrics, counts,
				    (struct metric_binding){ .host = host, .metric = index }));
	}
	return NULL;
}

void operand_reading_add(struct operand_reading *reading, const struct counts *counts,
			 size_t aggregate, size_t counter)
{
	const struct counter *own = &counts->counters.items[counter];
	const struct count_cell *cell = counts_cell(counts, aggregate, counter);

	/* A box counts on few CPUs, and a task may never have run on one kind of core. */
	if (own->supported &&
	    (!cell->sources || (!cell->running && own->event->hybrid && own->event->has_siblings)))
		return;
	reading->value.count += (double)counts_value(counts, aggregate, counter);
	reading->value.raw += cell->running ? (double)cell->value.mean : NAN;
	reading->value.boxes += (double)own->event_count;
	reading->running = cell->running;
	reading->enabled = cell->enabled;
	reading->unscaled = cell->unscaled && counts->rules.scale;
	reading->multiplexed |= !cell->unscaled && cell->running < cell->enabled;
}

struct operand_reading operand_reading_of_duration(const struct counts *counts)
{
	double duration = (double)counts->duration.mean;

	return (struct operand_reading){ .value = {
						 .count = duration, .raw = duration, .boxes = 1 } };
}

/*
 * A task's counts on one kind of core are not scaled, since a wait for a counter looks like time on
 * another kind. Within a formula they must still cover equal times: that of the longest.
 */
struct formula_result planned_evaluate(const struct metric *metric,
				       const struct operand_reading *readings)
{
	const struct vendor_metric *vendor = metric->definition.vendor;
	struct operand_value values[MAX_OPERANDS];
	size_t count = metric->formula.operand_count;
	uint64_t longest = 0;

	for (size_t i = 0; i < count; i++)
		longest = MAX(longest, readings[i].unscaled ? readings[i].running : 0);
	for (size_t i = 0; i < count; i++) {
		const struct operand_reading *reading = &readings[i];
		double factor = !reading->value.boxes ? NAN
				: reading->unscaled && reading->running
					? (double)longest / (double)reading->running
					: 1;

		values[i] = reading->value;
		values[i].count *= factor;
		values[i].raw *= factor;
	}

	struct formula_result result = formula_evaluate(&metric->formula, values);
	result.value *= vendor ? vendor->scale : 1;
	return result;
}

struct formula_result planned_value(const struct metrics *metrics,
				    const struct metric_binding *binding,
				    const struct counts *counts, size_t aggregate)
{
	const struct metric *metric = &metrics->all.items[binding->metric];
	struct operand_reading readings[MAX_OPERANDS];

	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		uint32_t part = binding->counters[i];

		readings[i] = part == KEY_NONE ? operand_reading_of_duration(counts)
					       : (struct operand_reading){ 0 };
		for (; part != KEY_NONE; part = metrics->next_part[part])
			operand_reading_add(&readings[i], counts, aggregate, part);
	}
	return planned_evaluate(metric, readings);
}
