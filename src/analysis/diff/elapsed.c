#include "analysis/diff/elapsed.h"

/* Apart from the rows' chance, so that their verdicts do not depend on whether it is known. */
#define FALSE_VERDICTS 0.01

/*
 * The time is measured, so it has no sampling error. It counts as if sampled with this grain, or
 * else any difference between two single runs would be significant.
 */
static const struct compared_event elapsed_time = {
	.name = "elapsed",
	.attr = { .type = EVENT_TYPE_SOFTWARE, .config = SOFTWARE_CPU_CLOCK },
	.grain = NS_PER_MS,
};

static bool commands_set_lengths(const struct comparison *comparison)
{
	vec_for_each(file, &comparison->files)
		if (!file->runs.count && !file->command_ns)
			return false;
	return !comparison->query->of_spans;
}

static MUST_USE struct error *list_runs(struct comparison *comparison, struct run_costs *out)
{
	size_t number = 0;

	vec_for_each(file, &comparison->files)
		for (size_t run = 0; run < file->run_count; run++) {
			uint64_t length = file->runs.count ? file->runs.items[run].end -
								     file->runs.items[run].start
							   : file->command_ns;

			TRY_ALLOC(run_costs_add(out, &comparison->arena, number++,
						(struct weight){ length, 1 }));
		}
	return NULL;
}

struct error *elapsed_judge(struct comparison *comparison)
{
	struct compared_table *table = &comparison->elapsed;
	struct compared_row *total = &table->total;
	size_t sides = comparison->side_count;

	if (!commands_set_lengths(comparison))
		return NULL;
	table->event = &elapsed_time;
	table->wholes = arena_array(&comparison->arena, sides, sizeof(*table->wholes));
	total->changes = arena_array(&comparison->arena, sides, sizeof(*total->changes));
	TRY_ALLOC(table->wholes && total->changes);
	TRY(list_runs(comparison, &total->runs));
	for (size_t side = 1; side < sides; side++) {
		struct cost_test test = { .before = comparison->sides[0],
					  .after = comparison->sides[side],
					  .chance = FALSE_VERDICTS / (double)(sides - 1),
					  .may_drift = !comparison->alternates[side],
					  .period = (double)elapsed_time.grain };

		TRY(judge_lone_change(&test, total->runs, &total->changes[side]));
	}
	for (size_t side = 0; side < sides; side++)
		table->wholes[side] = row_cost(total, side);
	return NULL;
}
