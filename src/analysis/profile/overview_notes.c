/* When the samples as a whole may mislead, and what to do then. */
#include <inttypes.h>
#include <math.h>

#include "analysis/pipeline/caveats.h"
#include "analysis/profile/overview.h"
#include "analysis/profile/statistics.h"

enum {
	ENOUGH_SAMPLES = 100,
	TINY_BITS = 5, /* a tiny period is shorter than the usual by this many bits, or more */
	MANY_TINY_PERCENT = 5,
	FEWEST_TINY = 3,
	MOSTLY_PERCENT = 50,
	INTRUSIVE_PERCENT = 10,
};

/*
 * With a period of 1 every event is counted, and timed samples are measured: none is left to
 * chance.
 */
static bool is_sampled(const struct overview *overview, uint32_t event)
{
	return overview->totals[event].all.samples && overview_fixed_period(overview, event) != 1 &&
	       !overview->recording->events.items[event].timed;
}

static void explain_few_samples(const struct overview *overview, struct notes *notes)
{
	uint32_t first = 0, count = 0;

	for (uint32_t event = 0; event < overview->recording->events.count; event++)
		if (is_sampled(overview, event) &&
		    overview->totals[event].all.samples < ENOUGH_SAMPLES && !count++)
			first = event;
	if (!count)
		return;

	const struct recorded_event *event = &overview->recording->events.items[first];
	uint64_t samples = overview->totals[first].all.samples;
	struct confidence_interval half = share_interval(
		(struct weight){ samples, samples }, (struct weight){ 2 * samples, samples }, 0);
	notes_add(
		notes,
		"too few samples to trust the shares: %" PRIu64 " of %s%s\n"
		"By chance alone, what shows as 50%% may be anything from %.0f%% to %.0f%%; see report --error-bars.\n"
		"Record for longer, or with %s.",
		samples, event->name, count > 1 ? ", and few of other events" : "",
		floor(100 * half.low), ceil(100 * half.high),
		event->attr.flags & ATTR_FREQ ? "a higher -F" : "a smaller -c");
}

/* The usual period is the one in which the middle of the total lies, to a power of two. */
static size_t usual_period_class(const struct event_stats *stats)
{
	double all = 0, below = 0;
	size_t size = 0;

	for (size_t i = 0; i < PERIOD_CLASSES; i++)
		all += ldexp((double)stats->samples_by_period[i], (int)i);
	while (size + 1 < PERIOD_CLASSES &&
	       (below += ldexp((double)stats->samples_by_period[size], (int)size)) < all / 2)
		size++;
	return size;
}

static bool explain_tiny_periods(const struct overview *overview, uint32_t event,
				 struct notes *notes)
{
	const struct recorded_event *recorded = &overview->recording->events.items[event];
	const struct event_totals *totals = &overview->totals[event];
	uint64_t tiny = 0, samples = totals->all.samples;

	if (!(recorded->attr.flags & ATTR_FREQ) || !is_sampled(overview, event))
		return false;

	size_t usual = usual_period_class(&totals->stats), size = 0;
	for (; size + TINY_BITS <= usual; size++)
		tiny += totals->stats.samples_by_period[size];
	if (tiny < FEWEST_TINY || percent_of(tiny, samples) < MANY_TINY_PERCENT)
		return false;
	notes_add(
		notes,
		"%" PRIu64 " of %" PRIu64 " samples of %s have tiny periods, below %" PRIu64 "\n"
		"In frequency mode the kernel starts with a period of 1, and takes a while to find the right one.\n"
		"Shares allow for that; numbers of samples do not. Record for longer, or with a fixed -c %" PRIu64
		".",
		tiny, samples, recorded->name, BIT(size),
		MAX(event_stats_period(&totals->stats) / samples, 1));
	return true;
}

static void explain_other_work(const struct overview *overview, uint32_t event, struct notes *notes)
{
	const struct event_stats *stats = &overview->totals[event].stats;
	uint64_t all = event_stats_period(stats);
	double own = percent_of(stats->period_of[PROCESS_OF_COMMAND], all),
	       idle = percent_of(stats->period_in[CPU_DOMAIN_IDLE], all);

	if (!all || own >= MOSTLY_PERCENT ||
	    !map_history_has_command(pipeline_maps(overview->pipeline)))
		return;
	notes_add(
		notes,
		"this recording mostly caught other work: the command has %.1f%%, others %.1f%%, idle CPUs %.1f%%\n"
		"-a and -C sample all that runs on the CPUs. The command only says for how long; -s comm shows who ran.\n"
		"To measure the command itself, leave out -a and -C; to keep it on one CPU, start it with taskset.",
		own, fmax(100 - own - idle, 0), idle);
}

static void explain_own_work(const struct event_stats *stats, struct notes *notes)
{
	double own = percent_of(stats->period_of[PROCESS_OF_RECORDER], event_stats_period(stats));

	if (own >= INTRUSIVE_PERCENT)
		notes_add(
			notes,
			"%.1f%% of this recording is the recorder's own work, in threads named tacho\n"
			"Record for longer or sample less often, or keep it off these CPUs: taskset -c OTHER tacho record ...",
			own);
}

void overview_explain(const struct overview *overview, struct notes *notes)
{
	uint32_t events = (uint32_t)overview->recording->events.count, first = 0;

	explain_few_samples(overview, notes);
	for (uint32_t event = 0; event < events && !explain_tiny_periods(overview, event, notes);)
		event++;
	while (first < events && !overview->totals[first].all.samples)
		first++;
	if (first < events && overview->scope == SCOPE_CPUS) {
		explain_other_work(overview, first, notes);
		explain_own_work(&overview->totals[first].stats, notes);
	}
	explain_caveats(overview->pipeline, notes);
}
