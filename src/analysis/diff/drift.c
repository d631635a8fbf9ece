/*
 * A neighbour on the same core or cache moves nearly all functions the same way, each by a factor
 * of its own. A program that simply does more moves them by one factor, and an edit moves only a
 * few.
 */
#include "analysis/diff/drift.h"

#include <math.h>

enum { FEWEST_WITNESSES = 5, FEWEST_SAMPLES = 20 };

#define SCATTERS_ALLOWED 3.0
#define LARGEST_DRIFT 0.4

struct witness {
	double value, weight;
	double noise;
};

static int by_value(const void *a, const void *b)
{
	return COMPARE(((const struct witness *)a)->value, ((const struct witness *)b)->value);
}

static double weighted_median(struct witness *witnesses, size_t count)
{
	double left = 0;
	size_t at = 0;

	qsort(witnesses, count, sizeof(*witnesses), by_value);
	for (size_t i = 0; i < count; i++)
		left += witnesses[i].weight / 2;
	while (at + 1 < count && (left -= witnesses[at].weight) > 0)
		at++;
	return witnesses[at].value;
}

struct error *drift_estimate(const struct cost_test *test, const struct cost_row *rows,
			     size_t count, struct drift *out)
{
	AUTO_VEC(struct witness) witnesses = { 0 };

	*out = (struct drift){ 0 };
	for (const struct cost_row *row = rows; test->may_drift && row < rows + count; row++) {
		struct weight before = sum_of_runs(row->runs, test->before),
			      after = sum_of_runs(row->runs, test->after);

		if (MIN(before.samples, after.samples) < FEWEST_SAMPLES || !before.period ||
		    !after.period)
			continue;

		double noise = sqrt(1 / (double)before.samples + 1 / (double)after.samples);
		double moved = log(row->change->after / row->change->before);
		struct witness witness = { .value = moved, .weight = 1 / noise, .noise = noise };
		TRY_ALLOC(vec_push(&witnesses, witness));
	}
	if (witnesses.count < FEWEST_WITNESSES)
		return NULL;
	out->typical = weighted_median(witnesses.items, witnesses.count);
	/* Even rows that moved as one lie apart by sampling error, at the median by half of it. */
	vec_for_each(witness, &witnesses)
		witness->value = fmax(fabs(witness->value - out->typical) - witness->noise / 2, 0);

	double scatter = weighted_median(witnesses.items, witnesses.count);
	out->allowed = fmin(SCATTERS_ALLOWED * fmin(scatter, fabs(out->typical)), LARGEST_DRIFT);
	return NULL;
}
