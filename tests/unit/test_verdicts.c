/* Verdicts on made-up runs, whose true costs are known. Every test follows from a seed. */
#include <math.h>

#include "analysis/diff/verdicts.h"
#include "support/unit.h"

enum { TRIALS = 400, MOST_ROWS = 200, PERIOD = 250000, SLOWER_ROW = 3 };

struct world {
	size_t rows, before, after; /* the last two count runs */
	double samples; /* of the largest row; the next have a half, a third... */
	double spread; /* of each row's own noise */
	double wander; /* of the machine's speed, from one run to the next */
	double jump; /* of its speed between the sides, which rows feel unequally */
	double slower, all_slower; /* by how much one row is, and all are */
};

struct outcomes {
	unsigned any, others, found, on_top, total;
};

static double uniform(uint64_t *seed)
{
	return ((double)random_below(seed, 1 << 30) + 0.5) / (1 << 30);
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));

	return radius * cos(2 * M_PI * uniform(seed));
}

static uint64_t poisson(uint64_t *seed, double mean)
{
	uint64_t count = 0;

	if (mean > 30)
		return (uint64_t)fmax(mean + sqrt(mean) * normal(seed) + 0.5, 0);
	while ((mean += log(uniform(seed))) > 0)
		count++;
	return count;
}

struct costs {
	struct run_costs runs[MOST_ROWS + 1]; /* the total is last */
	struct cost_change changes[MOST_ROWS + 1];
};

static void run_program(const struct world *world, uint64_t *seed, struct arena *arena,
			struct costs *costs)
{
	double speed = 0;

	for (size_t run = 0; run < world->before + world->after; run++) {
		bool after = run >= world->before;

		speed += world->wander * normal(seed);
		for (size_t row = 0; row < world->rows; row++) {
			double noise = speed + world->spread * normal(seed) +
				       after * world->jump * (double)(row % 5) / 2;
			double mean = world->samples / (double)(row + 1) * exp(noise) *
				      (1 + after * (world->all_slower +
						    (row == SLOWER_ROW) * world->slower));
			uint64_t samples = poisson(seed, mean);
			struct weight weight = { samples * PERIOD, samples };

			assert_true(!samples ||
				    (run_costs_add(&costs->runs[row], arena, run, weight) &&
				     run_costs_add(&costs->runs[MOST_ROWS], arena, run, weight)));
		}
	}
}

static void judge_once(const struct world *world, uint64_t *seed, struct outcomes *outcomes)
{
	AUTO_FREE struct costs *costs = calloc(1, sizeof(*costs));
	SCOPED(arena) arena = { 0 };
	struct cost_test test = {
		{ 0, world->before }, { world->before, world->after }, 0.05, true
	};
	struct cost_row rows[MOST_ROWS];
	bool others = false, on_top = true;
	double drift;

	assert_non_null(costs);
	assert(costs);
	run_program(world, seed, &arena, costs);
	for (size_t row = 0; row < world->rows; row++)
		rows[row] = (struct cost_row){ costs->runs[row], &costs->changes[row], true };
	assert_ok(judge_changes(
		&test, rows, world->rows,
		(struct cost_row){ costs->runs[MOST_ROWS], &costs->changes[MOST_ROWS] }, &drift));

	const struct cost_change *slower = &costs->changes[SLOWER_ROW],
				 *total = &costs->changes[MOST_ROWS];
	for (const struct cost_change *change = costs->changes;
	     change < costs->changes + world->rows; change++) {
		assert_true(change->interval.low <= change->after - change->before &&
			    change->after - change->before <= change->interval.high);
		others |= change != slower && change->verdict != WITHIN_NOISE;
		on_top &= change_standing(change) != change_standing(slower)
				  ? change_standing(slower)
				  : change_rank(change) <= change_rank(slower);
	}
	outcomes->any +=
		others || slower->verdict != WITHIN_NOISE || total->verdict != WITHIN_NOISE;
	outcomes->others += others;
	outcomes->found += slower->verdict == SLOWER;
	outcomes->on_top += on_top;
	outcomes->total += total->verdict == SLOWER;
}

static struct outcomes judge_often(struct world world)
{
	struct outcomes outcomes = { 0 };
	uint64_t seed = 1;

	for (int test = 0; test < TRIALS; test++)
		judge_once(&world, &seed, &outcomes);
	return outcomes;
}

#define assert_rare(count) assert_in_range(count, 0, TRIALS * 5 / 100)
#define assert_usual(count) assert_in_range(count, TRIALS * 95 / 100, TRIALS)

TEST(identical_programs_rarely_get_a_verdict)
{
	static const struct world worlds[] = {
		{ 200, 1, 1, 1000 },
		{ 200, 1, 10, 20 },
		{ 200, 10, 1, 20 },
		{ 200, 5, 5, 1000 },
		{ 50, 2, 2, 1000, .spread = 0.1 },
		{ 50, 3, 12, 1000, .spread = 0.1 },
		{ 50, 5, 5, 10000, .spread = 0.1 },
		{ 1, 5, 5, 10000, .wander = 0.05 },
		{ 2, 5, 5, 10000, .wander = 0.05 },
		{ 50, 5, 5, 4000, .spread = 0.01, .wander = 0.05 },
		{ 20, 5, 5, 4000, .spread = 0.01, .jump = 0.2 },
	};

	for (size_t i = 0; i < COUNT_OF(worlds); i++)
		assert_rare(judge_often(worlds[i]).any);
}

TEST(a_slower_row_is_found_and_blames_no_other)
{
	static const struct world worlds[] = {
		{ 200, 1, 1, 8000, .slower = 0.3 },
		{ 200, 5, 5, 2000, .spread = 0.01, .slower = 0.3 },
		{ 4, 5, 5, 2000, .slower = 0.3 },
		{ 50, 5, 5, 4000, .spread = 0.01, .wander = 0.02, .slower = 0.3 },
	};

	for (size_t i = 0; i < COUNT_OF(worlds); i++) {
		struct outcomes outcomes = judge_often(worlds[i]);

		assert_usual(outcomes.found);
		assert_usual(outcomes.on_top);
		assert_rare(outcomes.others);
	}
}

TEST(a_program_that_is_slower_all_over_is_not_taken_for_drift)
{
	struct outcomes outcomes =
		judge_often((struct world){ 20, 5, 5, 4000, .spread = 0.01, .all_slower = 0.3 });

	assert_usual(outcomes.total);
	assert_usual(outcomes.found);
}

RUN_TESTS(cmocka_unit_test(identical_programs_rarely_get_a_verdict),
	  cmocka_unit_test(a_slower_row_is_found_and_blames_no_other),
	  cmocka_unit_test(a_program_that_is_slower_all_over_is_not_taken_for_drift))
