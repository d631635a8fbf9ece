#include "analysis/diff/run_costs.h"

#include "base/sort.h"

bool run_costs_add(struct run_costs *costs, struct arena *arena, size_t run, struct weight weight)
{
	size_t count = costs->count;

	assert(!count || costs->items[count - 1].run <= run);
	if (count && costs->items[count - 1].run == run) {
		weight_add(&costs->items[count - 1].weight, weight);
		return true;
	}
	/* The room is always a power of two, so the count tells when it is full. */
	if (!(count & (count - 1))) {
		struct run_cost *items = arena_array(arena, MAX(2 * count, 1), sizeof(*items));

		if (!items)
			return false;
		if (count)
			memcpy(items, costs->items, count * sizeof(*items));
		costs->items = items;
	}
	costs->items[costs->count++] = (struct run_cost){ run, weight };
	return true;
}

static size_t count_before(struct run_costs costs, size_t run)
{
	return run ? count_up_to(costs.items, costs.count, sizeof(*costs.items), run - 1) : 0;
}

struct run_costs run_costs_within(struct run_costs costs, struct run_span span)
{
	size_t first = count_before(costs, span.first),
	       end = count_before(costs, span.first + span.count);

	return (struct run_costs){ first ? costs.items + first : costs.items, end - first };
}

struct weight sum_of_runs(struct run_costs costs, struct run_span span)
{
	struct run_costs within = run_costs_within(costs, span);
	struct weight sum = { 0 };

	for (size_t i = 0; i < within.count; i++)
		weight_add(&sum, within.items[i].weight);
	return sum;
}
