/* What finished lanes come to: fewer intervals, the number of busy CPUs, and a note. */
#include "analysis/export/lanes.h"
#include "base/sort.h"

/* Writes no more than it reads, so `out` may lie at or before `group`. Returns how many. */
static size_t sum_group(const struct lane_interval *group, size_t count, struct lane_interval *out)
{
	uint64_t lengths[LANE_STATES] = { 0 }, time = group->start;
	size_t made = 0;

	if (count == 1) {
		*out = *group;
		return 1;
	}
	for (size_t i = 0; i < count; i++)
		lengths[group[i].state] += group[i].end - group[i].start;
	for (enum lane_state state = 0; state < LANE_STATES; time += lengths[state++])
		if (lengths[state])
			out[made++] = (struct lane_interval){ .start = time,
							      .end = time + lengths[state],
							      .row = KEY_NONE,
							      .waker = KEY_NONE,
							      .state = state };
	return made;
}

static void sum_intervals(struct lane_intervals *intervals, uint64_t grain)
{
	struct lane_interval *items = intervals->list.items;
	size_t count = intervals->list.count, kept = 0;

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && items[end].end - items[first].start <= grain;)
			end++;
		kept += sum_group(&items[first], end - first, &items[kept]);
	}
	intervals->list.count = kept;
}

static size_t count_intervals(const struct lanes *lanes)
{
	size_t count = 0;

	vec_for_each(lane, &lanes->list)
		count += lane->intervals.list.count;
	return count;
}

void lanes_sum_up(struct lanes *lanes, size_t most)
{
	enum { STEP = 4 };
	uint64_t coarsest = (lanes->range.last - lanes->range.first) / MAX_SLOTS;

	for (uint64_t grain = 10 * NS_PER_US; grain <= coarsest && count_intervals(lanes) > most;
	     grain *= STEP) {
		vec_for_each(lane, &lanes->list)
			sum_intervals(&lane->intervals, grain);
		lanes->summed_grain = grain;
	}
}

struct error *lanes_count_busy(const struct lanes *lanes, struct busy_steps *out)
{
	int64_t threads = 0;
	size_t kept = 0;

	/* First each step holds its change. */
	vec_for_each(lane, &lanes->list)
		vec_for_each(interval, &lane->intervals.list)
			if (lane_state_runs(interval->state))
				TRY_ALLOC(vec_push(&out->list,
						   (struct busy_step){ interval->start, 1 }) &&
					  vec_push(&out->list,
						   (struct busy_step){ interval->end, -1 }));

	struct busy_step *steps = out->list.items;
	TRY_ALLOC(sort_by_first_word(steps, out->list.count, sizeof(*steps)));
	for (size_t i = 0; i < out->list.count; i++) {
		threads += steps[i].threads;
		if ((i + 1 == out->list.count || steps[i + 1].time != steps[i].time) &&
		    (!kept || steps[kept - 1].threads != threads))
			steps[kept++] = (struct busy_step){ steps[i].time, threads };
	}
	out->list.count = kept;
	return NULL;
}

void lanes_explain(const struct lanes *lanes, struct notes *notes)
{
	if (lanes->basis == BASIS_SAMPLES)
		notes_add(
			notes,
			"when threads ran is estimated: each sample stands for the %.3g ms before it, and why they did not run is unknown\n"
			"Record with --off-cpu, which measures both.",
			(double)lanes->estimate_period / (double)NS_PER_MS);
	if (lanes->basis == BASIS_LIVES)
		notes_add(
			notes,
			"these samples stand for no time, so it is known only when threads began and ended\n"
			"Record with --off-cpu, which measures when they ran.");
}
