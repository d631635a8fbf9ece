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

struct court {
	const struct cost_trial *trial;
	struct run_span spans[2];
	size_t freedom;
	struct weight *all; /* by run: the sum of all rows */
	struct weight all_of_side[2];
	double all_squares[2]; /* of its departures from the side's mean */
	struct drift drift;
	struct critical criticals[CHANCE_STEPS];
};

static void court_release(struct court *court)
{
	free(court->all);
}

struct cost_change change_measure(const struct cost_trial *trial, struct run_costs runs)
{
	return (struct cost_change){
		.before = (double)sum_of_runs(runs, trial->before).period /
			  (double)trial->before.count,
		.after =
			(double)sum_of_runs(runs, trial->after).period / (double)trial->after.count,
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
static const struct critical *critical_at(struct court *court, double chance)
{
	size_t step = (size_t)fmin(ceil(-log2(chance) * STEPS_PER_HALVING), CHANCE_STEPS - 1);
	struct critical *critical = &court->criticals[step];

	if (critical->normal > 0)
		return critical;
	chance = exp2(-(double)step / STEPS_PER_HALVING);
	critical->normal = normal_critical(chance);
	if (court->freedom)
		critical->student = student_critical(chance, court->freedom);
	if (court->freedom >= FREEDOM_TO_FIT)
		critical->student_fitted = student_critical(chance, court->freedom - 1);
	return critical;
}

/* What one sample on this side adds to the row's mean. Tiny periods must not pass for precision. */
static double sample_worth(const struct court *court, struct run_costs runs, size_t side)
{
	double period = court->trial->period;

	if (!(period > 0))
		period = fmax(
			mean_period(sum_of_runs(runs, court->spans[side])),
			mean_period(court->all_of_side[court->all_of_side[side].samples ? side
											: !side]));
	return period / (double)court->spans[side].count;
}

/* How far sampling error alone can move the difference. */
static double sampling_reach(const struct court *court, struct judged row, double normal)
{
	double a = sample_worth(court, row.runs, 0), b = sample_worth(court, row.runs, 1);
	double before = row.change->before, after = row.change->after;
	/* By each side's own cost, and by a common one: either alone fails for rare rows. */
	double variance = fmax(before * a + after * b, before * b + after * a);

	return normal * sqrt(variance * (court->freedom ? STEADIEST_SAMPLING : 1)) + (a + b) / 2;
}

/* Sums over the runs, of departures from the side's mean. Those of the rest are relative. */
struct snapshots {
	double row[2], rest, both;
	double rest_shift; /* the logarithm of its ratio between the sides */
	bool has_rest;
};

static double squared(double value)
{
	return value * value;
}

static double departure_of_all(const struct court *court, size_t side, size_t run)
{
	return (double)court->all[run].period -
	       (double)court->all_of_side[side].period / (double)court->spans[side].count;
}

/* The rest departs by what all rows do, less the row. So runs that lack the row need no visit. */
static struct snapshots snapshots_of(const struct court *court, struct judged row)
{
	const double means[] = { row.change->before, row.change->after };
	struct snapshots sums = { .has_rest = true };

	for (size_t side = 0; side < 2; side++) {
		struct run_span span = court->spans[side];
		struct weight own = sum_of_runs(row.runs, span), all = court->all_of_side[side];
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
			with_all += period * departure_of_all(court, side, runs.items[i].run);
		}
		sums.row[side] = squares;
		sums.rest += fmax(court->all_squares[side] - 2 * with_all + squares, 0) /
			     squared(rest_mean);
		sums.both += (with_all - squares) / rest_mean;
	}
	return sums;
}

/*
 * The variance of the difference, as a multiple of the runs' pooled variance. With unequal runs,
 * pooling would hide the spread of the side that has fewer.
 */
static double variance_factor(const struct court *court, const struct snapshots *sums)
{
	double pooled = (sums->row[0] + sums->row[1]) / (double)court->freedom, even = 0, apart = 0;

	for (size_t side = 0; side < 2; side++) {
		double runs = (double)court->spans[side].count;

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
static struct doubt doubt_alone(const struct court *court, const struct cost_change *change,
				const struct snapshots *sums, const struct critical *critical)
{
	double spread = sqrt((sums->row[0] + sums->row[1]) / (double)court->freedom);
	struct doubt doubt = { 0, critical->student * spread * sqrt(variance_factor(court, sums)) };

	if (court->trial->may_drift)
		doubt.machine =
			limited(change->after - change->before,
				SPREADS_ALLOWED * spread + fmin(change->before, change->after) *
								   expm1(court->drift.allowed));
	return doubt;
}

/* How far the machine may have moved the rest between the sides, as a logarithm. */
static double machine_shift(const struct court *court, const struct snapshots *sums)
{
	double spread = sqrt(sums->rest / (double)court->freedom);
	double of_rest = limited(sums->rest_shift, SPREADS_ALLOWED * spread + court->drift.allowed),
	       typical = limited(court->drift.typical, court->drift.allowed);

	return fabs(typical) > fabs(of_rest) ? typical : of_rest;
}

/* Fits the row's cost to that of the rest, run by run, and carries that across the sides. */
static struct doubt doubt_beside_rest(const struct court *court, const struct cost_change *change,
				      const struct snapshots *sums, const struct critical *critical)
{
	double freedom = (double)court->freedom - 1, squares = sums->row[0] + sums->row[1];
	double cost = (change->before + change->after) / 2, shift = machine_shift(court, sums);
	double explained = sums->rest > 0 ? sums->both * sums->both / sums->rest : 0;
	/* How much the expected slope, which is `cost`, weighs beside the runs. */
	double prior = fmax((squares - explained) / freedom / squared(cost * SLOPE_DOUBT), 1e-12);
	double slope = (sums->both + prior * cost) / (sums->rest + prior);
	double left = fmax(squares - 2 * slope * sums->both + squared(slope) * sums->rest, 0);
	double slope_variance =
		squared(SLOPE_DOUBT) * prior / (sums->rest + prior) + squared(LASTING_SLOPE_DOUBT);
	double variance = left / freedom * variance_factor(court, sums) +
			  squared(shift * cost) * slope_variance;

	return (struct doubt){ slope * shift, critical->student_fitted * sqrt(variance) };
}

static void judge(struct court *court, struct judged row, double chance, bool alone)
{
	const struct critical *critical = critical_at(court, chance);
	struct cost_change *change = row.change;
	double difference = change->after - change->before;
	struct doubt doubt = { 0 };

	change->net = difference;
	if (court->freedom && change->before + change->after > 0) {
		struct snapshots sums = snapshots_of(court, row);

		if (alone || !sums.has_rest || court->freedom < FREEDOM_TO_FIT) {
			doubt = doubt_alone(court, change, &sums, critical);
		} else {
			doubt = doubt_beside_rest(court, change, &sums, critical);
			change->net -= doubt.machine;
		}
	}

	double reach = fmax(doubt.reach, sampling_reach(court, row, critical->normal));
	change->interval =
		(struct confidence_interval){ fmax(difference - fmax(doubt.machine, 0) - reach,
						   -change->before),
					      difference - fmin(doubt.machine, 0) + reach };
	change->verdict = change->interval.low > 0    ? SLOWER
			  : change->interval.high < 0 ? FASTER
						      : WITHIN_NOISE;
}

static double samples_of(const struct court *court, struct run_costs runs)
{
	return (double)(sum_of_runs(runs, court->spans[0]).samples +
			sum_of_runs(runs, court->spans[1]).samples);
}

static MUST_USE struct error *sum_rows(struct court *court, const struct judged *rows, size_t count)
{
	court->all = calloc(court->spans[1].first + court->spans[1].count, sizeof(*court->all));
	TRY_ALLOC(court->all);
	for (size_t side = 0; side < 2; side++) {
		struct run_span span = court->spans[side];

		for (const struct judged *row = rows; row < rows + count; row++) {
			struct run_costs runs = run_costs_within(row->runs, span);

			for (size_t i = 0; i < runs.count; i++) {
				weight_add(&court->all[runs.items[i].run], runs.items[i].weight);
				weight_add(&court->all_of_side[side], runs.items[i].weight);
			}
		}
		for (size_t run = span.first; run < span.first + span.count; run++)
			court->all_squares[side] += squared(departure_of_all(court, side, run));
	}
	return NULL;
}

struct error *judge_changes(const struct cost_trial *trial, const struct judged *rows, size_t count,
			    struct judged total, double *drift)
{
	SCOPED(court)
	court = { .trial = trial,
		  .spans = { trial->before, trial->after },
		  .freedom = trial->before.count + trial->after.count - 2 };
	double counted = 0, samples = fmax(samples_of(&court, total.runs), 1);

	TRY(sum_rows(&court, rows, count));
	for (const struct judged *row = rows; row < rows + count; row++) {
		*row->change = change_measure(trial, row->runs);
		counted += row->wanted && samples_of(&court, row->runs) >= FEWEST_TO_COUNT;
	}
	if (court.freedom)
		TRY(drift_estimate(trial, rows, count, &court.drift));
	*drift = court.drift.allowed > 0 ? exp(court.drift.typical) : 1;
	/* Half of the rows' chance is dealt out evenly, and half by their size. */
	for (const struct judged *row = rows; row < rows + count; row++)
		if (row->wanted)
			judge(&court, *row,
			      trial->chance * (1 - CHANCE_FOR_TOTAL) *
				      (1 / fmax(counted, 1) +
				       samples_of(&court, row->runs) / samples) /
				      2,
			      false);
	*total.change = change_measure(trial, total.runs);
	judge(&court, total, trial->chance * CHANCE_FOR_TOTAL, true);
	return NULL;
}
