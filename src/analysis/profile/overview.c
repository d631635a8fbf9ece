#include "analysis/profile/overview.h"

#include "base/text.h"

/* Each CPU's count is rounded to a tick at both ends. */
enum { FEWEST_TICKS = 5 };

static MUST_USE struct error *sum_cpu_time(const struct cpu_use *use, const struct ranges *chosen,
					   struct overview *out)
{
	struct cpu_time *time = &out->time;
	uint64_t ticks[TICK_KINDS] = { 0 };
	double tick = 1 / (double)use->ticks_per_second;

	vec_for_each(cpu, &use->cpus) {
		if (!cpu->known || !filter_takes_number(chosen, cpu->cpu))
			continue;
		TRY_ALLOC(vec_push(&out->cpus.numbers, (int)cpu->cpu));
		for (size_t kind = 0; kind < TICK_KINDS; kind++)
			ticks[kind] += cpu->of[kind];
	}

	uint64_t guest = ticks[TICKS_GUEST] + ticks[TICKS_GUEST_NICE],
		 user = ticks[TICKS_USER] + ticks[TICKS_NICE];
	time->in[CPU_DOMAIN_USER] = tick * (double)(user - MIN(guest, user));
	time->in[CPU_DOMAIN_KERNEL] = tick * (double)(ticks[TICKS_SYSTEM] + ticks[TICKS_INTERRUPT] +
						      ticks[TICKS_SOFT_INTERRUPT]);
	time->in[CPU_DOMAIN_GUEST] = tick * (double)guest;
	time->in[CPU_DOMAIN_IDLE] = tick * (double)(ticks[TICKS_IDLE] + ticks[TICKS_IO_WAIT]);
	time->in[CPU_DOMAIN_OTHER] = tick * (double)ticks[TICKS_STOLEN];
	time->busy = time->in[CPU_DOMAIN_USER] + time->in[CPU_DOMAIN_KERNEL] +
		     time->in[CPU_DOMAIN_GUEST];
	time->all = time->busy + time->in[CPU_DOMAIN_IDLE] + time->in[CPU_DOMAIN_OTHER];
	out->too_short =
		time->all <= 0 || (double)use->nanoseconds / NS_PER_SECOND < FEWEST_TICKS * tick;
	return NULL;
}

/*
 * perf does not store what it watched, but for its command line. A word of the recorded command may
 * look like an option, so the samples must also carry the CPU, as they do under -a and -C.
 */
static bool perf_watched_cpus(const struct recording *recording)
{
	struct cursor in = recording_feature(recording, FEATURE_CMDLINE);
	bool cpus = false;

	for (uint32_t left = cursor_u32(&in); left && !in.overrun; left--) {
		const char *word = feature_text(&in), *letter = word;

		if (text_equal(word, "--"))
			break;
		if (*word == '-')
			letter = word + 1 + strspn(word + 1, "bBdgiNqRsTvWz");
		if ((letter != word && *letter && strchr("ptuG", *letter)) ||
		    text_starts(word, "--pid") || text_starts(word, "--tid") ||
		    text_starts(word, "--uid") || text_starts(word, "--cgroup"))
			return false;
		cpus |= (letter != word && (*letter == 'a' || *letter == 'C')) ||
			text_equal(word, "--all-cpus") || text_starts(word, "--cpu");
	}
	return cpus && recording_samples_have(recording, SAMPLE_CPU);
}

static void measure_span(struct overview *overview)
{
	struct event_stats all = { 0 };

	for (size_t i = 0; i < overview->recording->events.count; i++) {
		if (overview->totals[i].all.samples)
			event_stats_add(&all, &overview->totals[i].stats);
		overview->is_part |=
			!!(overview->recording->events.items[i].attr.flags & ATTR_WRITE_BACKWARD);
	}
	/* A sample without a time has 0. */
	if (all.last_time && ~all.first_time_inverted)
		overview->sampled_ns = all.last_time - ~all.first_time_inverted;
}

struct error *overview_make(const struct pipeline *pipeline, const struct event_totals *totals,
			    struct overview *out)
{
	const struct filter *filter = &pipeline_options(pipeline)->filter;
	const struct cpu_use *use = pipeline_cpu_use(pipeline);

	*out = (struct overview){ .pipeline = pipeline,
				  .recording = pipeline_recording(pipeline),
				  .totals = totals,
				  .scope = use->scope,
				  .recorded_ns = use->nanoseconds,
				  .is_part = filter->times.count || filter->slowness.as_written };
	measure_span(out);
	if (use->scope != SCOPE_UNKNOWN)
		return sum_cpu_time(use, &filter->cpus, out);
	if (perf_watched_cpus(out->recording))
		out->scope = SCOPE_CPUS;
	return NULL;
}

void overview_release(struct overview *overview)
{
	cpus_release(&overview->cpus);
}

double overview_busy_rate(const struct overview *overview, uint32_t event)
{
	/* Ten ticks, so that rounding is a tenth of it at most. */
	static const double least_busy_seconds = 0.1;
	const struct event_stats *stats = &overview->totals[event].stats;

	if (overview->scope != SCOPE_CPUS || overview->is_part ||
	    overview->time.busy < least_busy_seconds)
		return 0;
	return (double)(event_stats_period(stats) - stats->period_in[CPU_DOMAIN_IDLE]) /
	       overview->time.busy;
}

uint64_t overview_fixed_period(const struct overview *overview, uint32_t event)
{
	const struct event_attr *attr = &overview->recording->events.items[event].attr;
	const struct event_totals *totals = &overview->totals[event];
	uint64_t period = attr->period;

	/* The kernel gives a clock's frequency as a period, once and for all. */
	if (attr->flags & ATTR_FREQ)
		period = attr_is_clock(attr) && period ? NS_PER_SECOND / period : 0;
	return period * totals->all.samples == event_stats_period(&totals->stats) ? period : 0;
}
