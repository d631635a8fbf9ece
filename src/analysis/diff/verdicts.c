#include "analysis/diff/verdicts.h"

#include <math.h>

#include "analysis/diff/drift.h"

enum {
	FEWEST_TO_COUNT = 5, /* a row with fewer samples can get no verdict */
	FEWEST_IN_REST = 50, /* samples, for the other rows to show the machine's speed */
	FREEDOM_TO_FIT = 3,
	STEPS_PER_HALVING = 8,
	CHANCE_STEPS = 48 * STEPS_PER_HALVING,
};

#define CHANCE_FOR_TOTAL 0.2
/* Between the sides the machine may move this many times as far as it typically does within one. */
#define SPREADS_ALLOWED 3.0
/* A row is expected to follow the rest in proportion, give or take this much of that. */
#define SLOPE_DOUBT 0.5
/* However well the runs agree, what differs between the sides may be another kind of load. */
#define LASTING_SLOPE_DOUBT 0.3
/* Evenly spaced samples vary less than counts of chance events. */
#define STEADIEST_SAMPLING 0.5

struct critical {
	double normal, student, student_fitted;
};

/* What is known about all rows together, while each is judged. */
struct study {
	const struct cost_test *test;
	struct run_span spans[2];
	size_t freedom;
	struct weight *all; /* by run: the sum of all rows */
	struct weight all_of_side[2];
	double all_squares[2]; /* of its departures from the side's mean */
	struct drift drift;
	struct critical criticals[CHANCE_STEPS];
};

static struct study study_of(const struct cost_test *test)
{
	return (struct study){ .test = test,
			       .spans = { test->before, test->after },
			       .freedom = test->before.count + test->after.count - 2 };
}

static void study_release(struct study *study)
{
	free(study->all);
}

struct cost_change change_measure(const struct cost_test *test, struct run_costs runs)
{
	return (struct cost_change){
		.before =
			(double)sum_of_runs(runs, test->before).period / (double)test->before.count,
		.after = (double)sum_of_runs(runs, test->after).period / (double)test->after.count,
	};
}

double change_rank(const struct cost_change *change)
{
	if (change_standing(change))
		return fabs(change->after - change->before);
	/* A rise that fell short of a verdict is more often what is looked for than a fall. */
	return fmax(change->net, -change->net / 2);
}

/* The chance is rounded down, so that many rows share the work. */
static const struct critical *critical_at(struct study *study, double chance)
{
	size_t step = (size_t)fmin(ceil(-log2(chance) * STEPS_PER_HALVING), CHANCE_STEPS - 1);
	struct critical *critical = &study->criticals[step];

	if (critical->normal > 0)
		return critical;
	chance = exp2(-(double)step / STEPS_PER_HALVING);
	critical->normal = normal_critical(chance);
	if (study->freedom)
		critical->student = student_critical(chance, study->freedom);
	if (study->freedom >= FREEDOM_TO_FIT)
		critical->student_fitted = student_critical(chance, study->freedom - 1);
	return critical;
}

/* What one sample on this side adds to the row's mean. Tiny periods must not pass for precision. */
static double sample_worth(const struct study *study, struct run_costs runs, size_t side)
{
	double period = study->test->period;

	if (!(period > 0))
		period = fmax(
			mean_period(sum_of_runs(runs, study->spans[side])),
			mean_period(study->all_of_side[study->all_of_side[side].samples ? side
											: !side]));
	return period / (double)study->spans[side].count;
}

/* How far sampling error alone can move the difference. */
static double sampling_reach(const struct study *study, struct cost_row row, double normal)
{
	double a = sample_worth(study, row.runs, 0), b = sample_worth(study, row.runs, 1);
	double before = row.change->before, after = row.change->after;
	/* By each side's own cost, and by a common one: either alone fails for rare rows. */
	double variance = fmax(before * a + after * b, before * b + after * a);

	return normal * sqrt(variance * (study->freedom ? STEADIEST_SAMPLING : 1)) + (a + b) / 2;
}

/* Squares and products of the runs' departures from their side's mean. The rest's are relative. */
struct moments {
	double row[2], rest, both;
	double rest_shift; /* the logarithm of its ratio between the sides */
	bool has_rest;
};

static double squared(double value)
{
	return value * value;
}

static double departure_of_all(const struct study *study, size_t side, size_t run)
{
	return (double)study->all[run].period -
	       (double)study->all_of_side[side].period / (double)study->spans[side].count;
}

/*
 * "The rest" is all other rows. Its departure in a run is that of all rows less that of this one,
 * so the runs that lack this row need not be looked at.
 */
static struct moments moments_of(const struct study *study, struct cost_row row)
{
	const double means[] = { row.change->before, row.change->after };
	struct moments sums = { .has_rest = true };

	for (size_t side = 0; side < 2; side++) {
		struct run_span span = study->spans[side];
		struct weight own = sum_of_runs(row.runs, span), all = study->all_of_side[side];
		double rest_mean = (double)MAX(all.period - own.period, 1) / (double)span.count;
		struct run_costs runs = run_costs_within(row.runs, span);
		double squares = (double)(span.count - runs.count) * squared(means[side]),
		       with_all = 0;

		sums.has_rest &= all.samples - own.samples >= FEWEST_IN_REST &&
				 all.period - own.period >= own.period / 20;
		sums.rest_shift += side ? log(rest_mean) : -log(rest_mean);
		for (size_t i = 0; i < runs.count; i++) {
			double period = (double)runs.items[i].weight.period;

			squares += squared(period - means[side]);
			with_all += period * departure_of_all(study, side, runs.items[i].run);
		}
		sums.row[side] = squares;
		sums.rest += fmax(study->all_squares[side] - 2 * with_all + squares, 0) /
			     squared(rest_mean);
		sums.both += (with_all - squares) / rest_mean;
	}
	return sums;
}

/*
 * The variance of the difference, as a multiple of the runs' pooled variance. With unequal runs,
 * pooling would hide the spread of the side that has fewer.
 */
static double variance_factor(const struct study *study, const struct moments *sums)
{
	double pooled = (sums->row[0] + sums->row[1]) / (double)study->freedom, even = 0, apart = 0;

	for (size_t side = 0; side < 2; side++) {
		double runs = (double)study->spans[side].count;

		even += 1 / runs;
		apart += runs > 1 && pooled > 0 ? sums->row[side] / (runs - 1) / runs / pooled : 0;
	}
	return fmax(even, apart);
}

static double limited(double shift, double limit)
{
	return fmax(-limit, fmin(shift, limit));
}

/* The part of a difference that may be the machine's, and how far noise reaches beyond that. */
struct doubt {
	double machine, reach;
};

/* For a row that is nearly all there is: its own spread shows how restless the machine is. */
static struct doubt doubt_alone(const struct study *study, const struct cost_change *change,
				const struct moments *sums, const struct critical *critical)
{
	double spread = sqrt((sums->row[0] + sums->row[1]) / (double)study->freedom);
	struct doubt doubt = { 0, critical->student * spread * sqrt(variance_factor(study, sums)) };

	if (study->test->may_drift)
		doubt.machine =
			limited(change->after - change->before,
				SPREADS_ALLOWED * spread + fmin(change->before, change->after) *
								   expm1(study->drift.allowed));
	return doubt;
}

/* How far the machine may have moved the rest between the sides, as a logarithm. */
static double machine_shift(const struct study *study, const struct moments *sums)
{
	double spread = sqrt(sums->rest / (double)study->freedom);
	double of_rest = limited(sums->rest_shift, SPREADS_ALLOWED * spread + study->drift.allowed),
	       typical = limited(study->drift.typical, study->drift.allowed);

	return fabs(typical) > fabs(of_rest) ? typical : of_rest;
}

/* Fits the row's cost to that of the rest, run by run, and carries that across the sides. */
static struct doubt doubt_beside_rest(const struct study *study, const struct cost_change *change,
				      const struct moments *sums, const struct critical *critical)
{
	double freedom = (double)study->freedom - 1, squares = sums->row[0] + sums->row[1];
	double cost = (change->before + change->after) / 2, shift = machine_shift(study, sums);
	double explained = sums->rest > 0 ? sums->both * sums->both / sums->rest : 0;
	/* How much the expected slope, which is `cost`, weighs beside the runs. */
	double prior = fmax((squares - explained) / freedom / squared(cost * SLOPE_DOUBT), 1e-12);
	double slope = (sums->both + prior * cost) / (sums->rest + prior);
	double left = fmax(squares - 2 * slope * sums->both + squared(slope) * sums->rest, 0);
	double slope_variance =
		squared(SLOPE_DOUBT) * prior / (sums->rest + prior) + squared(LASTING_SLOPE_DOUBT);
	double variance = left / freedom * variance_factor(study, sums) +
			  squared(shift * cost) * slope_variance;

	return (struct doubt){ slope * shift, critical->student_fitted * sqrt(variance) };
}

static void judge(struct study *study, struct cost_row row, double chance, bool alone)
{
	const struct critical *critical = critical_at(study, chance);
	struct cost_change *change = row.change;
	double difference = change->after - change->before;
	struct doubt doubt = { 0 };

	change->net = difference;
	if (study->freedom && change->before + change->after > 0) {
		struct moments sums = moments_of(study, row);

		if (alone || !sums.has_rest || study->freedom < FREEDOM_TO_FIT) {
			doubt = doubt_alone(study, change, &sums, critical);
		} else {
			doubt = doubt_beside_rest(study, change, &sums, critical);
			change->net -= doubt.machine;
		}
	}

	double reach = fmax(doubt.reach, sampling_reach(study, row, critical->normal));
	change->interval =
		(struct confidence_interval){ fmax(difference - fmax(doubt.machine, 0) - reach,
						   -change->before),
					      difference - fmin(doubt.machine, 0) + reach };
	change->verdict = change->interval.low > 0    ? SLOWER
			  : change->interval.high < 0 ? FASTER
						      : WITHIN_NOISE;
}

static double samples_of(const struct study *study, struct run_costs runs)
{
	return (double)(sum_of_runs(runs, study->spans[0]).samples +
			sum_of_runs(runs, study->spans[1]).samples);
}

static MUST_USE struct error *sum_rows(struct study *study, const struct cost_row *rows,
				       size_t count)
{
	study->all = calloc(study->spans[1].first + study->spans[1].count, sizeof(*study->all));
	TRY_ALLOC(study->all);
	for (size_t side = 0; side < 2; side++) {
		struct run_span span = study->spans[side];

		for (const struct cost_row *row = rows; row < rows + count; row++) {
			struct run_costs runs = run_costs_within(row->runs, span);

			for (size_t i = 0; i < runs.count; i++) {
				weight_add(&study->all[runs.items[i].run], runs.items[i].weight);
				weight_add(&study->all_of_side[side], runs.items[i].weight);
			}
		}
		for (size_t run = span.first; run < span.first + span.count; run++)
			study->all_squares[side] += squared(departure_of_all(study, side, run));
	}
	return NULL;
}

struct error *judge_changes(const struct cost_test *test, const struct cost_row *rows, size_t count,
			    struct cost_row total, double *drift)
{
	SCOPED(study) study = study_of(test);
	double counted = 0, samples = fmax(samples_of(&study, total.runs), 1);

	TRY(sum_rows(&study, rows, count));
	for (const struct cost_row *row = rows; row < rows + count; row++) {
		*row->change = change_measure(test, row->runs);
		counted += row->wanted && samples_of(&study, row->runs) >= FEWEST_TO_COUNT;
	}
	if (study.freedom)
		TRY(drift_estimate(test, rows, count, &study.drift));
	*drift = study.drift.allowed > 0 ? exp(study.drift.typical) : 1;
	/* Half of the rows' chance is dealt out evenly, and half by their size. */
	for (const struct cost_row *row = rows; row < rows + count; row++)
		if (row->wanted)
			judge(&study, *row,
			      test->chance * (1 - CHANCE_FOR_TOTAL) *
				      (1 / fmax(counted, 1) +
				       samples_of(&study, row->runs) / samples) /
				      2,
			      false);
	*total.change = change_measure(test, total.runs);
	judge(&study, total, test->chance * CHANCE_FOR_TOTAL, true);
	return NULL;
}

struct error *judge_lone_change(const struct cost_test *test, struct run_costs runs,
				struct cost_change *out)
{
	SCOPED(study) study = study_of(test);
	struct cost_row row = { .runs = runs, .change = out, .wanted = true };

	TRY(sum_rows(&study, &row, 1));
	*out = change_measure(test, runs);
	judge(&study, row, test->chance, true);
	return NULL;
}
