/*
 * Tools find their way through perf's report by "Samples", "Event", "Total" and "Overhead", and by
 * percentages with two decimals. These lines have none of them.
 */
#include "view/report/overview.h"

#include <inttypes.h>

#include "analysis/pipeline/off_cpu.h"
#include "analysis/profile/core_shares.h"
#include "perfdata/hybrid.h"
#include "view/format/wrap.h"

enum { LABEL_WIDTH = 10, MOST_EVENTS = 6 };

struct lines {
	const struct overview *overview;
	const char *margin;
	struct buffer *out;
};

/* Returns the buffer, for the rest of the line. */
static struct buffer *begin_line(const struct lines *lines, const char *label)
{
	buffer_printf(lines->out, "%s%-*s", lines->margin, LABEL_WIDTH, label);
	return lines->out;
}

static void add_count(struct buffer *out, uint64_t count)
{
	if (count >= 1000) {
		add_count(out, count / 1000);
		buffer_char(out, ',');
	}
	buffer_decimal(out, count % 1000, count >= 1000 ? 3 : 0, '0');
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NS_PER_SECOND;
}

static void add_duration(struct buffer *out, uint64_t nanoseconds)
{
	if (nanoseconds >= NS_PER_SECOND)
		buffer_printf(out, "%.3f s", seconds(nanoseconds));
	else if (nanoseconds >= NS_PER_MS)
		buffer_printf(out, "%.4g ms", (double)nanoseconds / NS_PER_MS);
	else
		buffer_printf(out, "%.4g us", (double)nanoseconds / NS_PER_US);
}

static void add_amount(struct buffer *out, const struct event_attr *attr, uint64_t amount)
{
	(attr_is_clock(attr) ? add_duration : add_count)(out, amount);
}

static void add_sum(const struct lines *lines, uint32_t index)
{
	const struct recorded_event *event = &lines->overview->recording->events.items[index];
	const struct event_totals *totals = &lines->overview->totals[index];
	uint64_t samples = totals->all.samples, period = event_stats_period(&totals->stats),
		 fixed = overview_fixed_period(lines->overview, index);
	struct buffer *out = begin_line(lines, "Measured:");

	format_printable(out, "%s, ", event->name);
	add_count(out, samples);
	buffer_text(out, samples == 1 ? " sample" : " samples");
	if (event->timed) {
		buffer_printf(out, " and %s, each as long as it took", event->timed);
	} else {
		buffer_text(out, fixed ? " x a period of " : " x a mean period of ");
		if (period / samples < 100 && period % samples)
			buffer_printf(out, "%.2f", (double)period / (double)samples);
		else
			add_amount(out, &event->attr, period / samples);
	}
	buffer_text(out, " = ");
	add_amount(out, &event->attr, period);
	if (!fixed && !event->timed && event->attr.flags & ATTR_FREQ)
		buffer_printf(out, " (the kernel varies it, aiming at %" PRIu64 " Hz)",
			      event->attr.period);
	buffer_char(out, '\n');
}

static void add_split(const struct lines *lines, uint32_t index)
{
	const struct event_attr *attr = &lines->overview->recording->events.items[index].attr;
	const struct event_totals *totals = &lines->overview->totals[index];
	const struct event_stats *stats = &totals->stats;
	struct buffer *out = begin_line(lines, "Split:");

	for (enum cpu_domain domain = 0; domain < CPU_DOMAINS; domain++) {
		if (domain == CPU_DOMAIN_OTHER && !stats->period_in[domain])
			continue;
		buffer_printf(out, "%s%s ", domain ? ", " : "", cpu_domain_name(domain));
		if (cpu_domain_is_left_out(attr, stats, domain))
			buffer_text(out, "not recorded");
		else
			buffer_printf(
				out, "%.1f%%",
				percent_of(stats->period_in[domain], event_stats_period(stats)));
	}
	buffer_char(out, '\n');
}

static void add_cores(const struct lines *lines, uint32_t index)
{
	struct core_shares shares = core_shares_of(&lines->overview->recording->events.items[index],
						   &lines->overview->totals[index].stats);

	if (!shares.count)
		return;
	core_shares_spell(&shares, begin_line(lines, "Cores:"));
	buffer_text(lines->out, "; --no-hybrid-merge shows them apart\n");
}

/* Otherwise the first table would pass for the whole profile. */
static void add_merge_hint(const struct lines *lines)
{
	const struct overview *overview = lines->overview;
	const struct recorded_event *events = overview->recording->events.items;

	if (pipeline_options(overview->pipeline)->hybrid_merge != CHOICE_DEFAULT)
		return;
	vec_for_each(event, &overview->recording->events)
		if (event->hybrid.place && overview->totals[event - events].all.samples) {
			buffer_text(
				begin_line(lines, "Cores:"),
				"each kind of core stands apart; --hybrid-merge adds them up\n");
			return;
		}
}

static void add_selection(const struct lines *lines, const struct event_totals *totals)
{
	if (totals->selected.samples == totals->all.samples)
		return;
	add_count(begin_line(lines, "Shown:"), totals->selected.samples);
	buffer_printf(lines->out, " of those samples pass the filters, %.1f%% of the sum\n",
		      percent_of(totals->selected.period, totals->all.period));
}

static void add_event(const struct lines *lines, uint32_t index)
{
	const struct recorded_event *event = &lines->overview->recording->events.items[index];
	double rate = overview_busy_rate(lines->overview, index);

	add_sum(lines, index);
	if (!event->timed)
		add_split(lines, index);
	add_cores(lines, index);
	if (rate >= 1 && rate < (double)INT64_MAX && !attr_is_clock(&event->attr)) {
		add_count(begin_line(lines, "Rate:"), (uint64_t)rate);
		buffer_text(lines->out, " for each second that a CPU was busy, leaving idle out\n");
	}
	add_selection(lines, &lines->overview->totals[index]);
}

/* Returns the first event that has samples, or NULL. */
static const struct recorded_event *add_events(const struct lines *lines)
{
	const struct recording *recording = lines->overview->recording;
	const struct recorded_event *first = NULL, *silent = NULL;
	size_t count = 0, silent_count = 0;

	for (uint32_t index = 0; index < recording->events.count; index++) {
		const struct recorded_event *event = &recording->events.items[index];

		if (!lines->overview->totals[index].all.samples) {
			if (!attr_is_dummy(&event->attr) && !hybrid_is_absorbed(recording, index) &&
			    !silent_count++)
				silent = event;
			continue;
		}
		first = first ? first : event;
		if (count++ < MOST_EVENTS)
			add_event(lines, index);
	}
	if (count > MOST_EVENTS)
		buffer_printf(begin_line(lines, "Measured:"),
			      "%zu more; report --json has these figures for all\n",
			      count - MOST_EVENTS);
	if (silent) {
		buffer_printable_text(begin_line(lines, "Measured:"), silent->name);
		if (silent_count > 1)
			buffer_printf(lines->out, " and %zu more", silent_count - 1);
		buffer_text(lines->out, ", no samples\n");
	}
	return first;
}

static void add_time(const struct lines *lines)
{
	static const char *const scopes[] = {
		[SCOPE_THREADS] = " of the chosen processes",
		[SCOPE_CPUS] = " of all that ran on the CPUs",
		[SCOPE_CGROUPS] = " of the chosen cgroups",
		[SCOPE_UNKNOWN] = "",
	};
	const struct overview *overview = lines->overview;
	struct buffer *out = begin_line(lines, "Time:");

	if (overview->recorded_ns) {
		add_duration(out, overview->recorded_ns);
		buffer_printf(out, "%s%s", scopes[overview->scope],
			      overview->sampled_ns ? "; " : "");
	}
	if (overview->sampled_ns) {
		add_duration(out, overview->sampled_ns);
		buffer_text(out, " from the first sample to the last");
	}
	buffer_text(out, overview->recorded_ns || overview->sampled_ns ? "\n" : "unknown\n");
	if (overview->recording->has_timed) {
		begin_line(lines, "Threads:");
		describe_spent_time(overview->pipeline, out);
		buffer_char(out, '\n');
	}
}

static void add_cpus(const struct lines *lines)
{
	const struct overview *overview = lines->overview;
	const struct cpu_time *time = &overview->time;
	struct buffer *out = begin_line(lines, "Busy:");

	if (!overview->cpus.numbers.count || overview->too_short) {
		buffer_printf(
			out, "unknown: %s\n",
			overview->cpus.numbers.count
				? "the recording is too short for the kernel's count of CPU time"
				: "only a file that tacho record has finished says how busy the CPUs were");
		return;
	}
	buffer_printf(out, "%.1f%% of CPU%s ", 100 * time->busy / time->all,
		      overview->cpus.numbers.count > 1 ? "s" : "");
	cpus_spell(&overview->cpus, out);
	buffer_printf(out, " (%.2f s%s%s):", time->busy,
		      overview->scope == SCOPE_CPUS ? "" : ", any work",
		      overview->is_part ? ", whole recording" : "");
	for (enum cpu_domain domain = 0; domain < CPU_DOMAINS; domain++)
		if (domain != CPU_DOMAIN_OTHER || time->in[domain] > 0)
			buffer_printf(out, "%s %s %.1f%%", domain ? "," : "",
				      domain == CPU_DOMAIN_OTHER ? "stolen"
								 : cpu_domain_name(domain),
				      100 * time->in[domain] / time->all);
	buffer_char(out, '\n');
}

/* On whole CPUs the sum is not the cost of any one program, which is easy to miss. */
static void add_advice(const struct lines *lines, const struct recorded_event *event)
{

	if (lines->overview->scope != SCOPE_CPUS || event->timed)
		return;

	struct buffer *out = begin_line(lines, "Compare:");
	if (attr_is_clock(&event->attr)) {
		buffer_text(
			out,
			"the clock runs on while a CPU idles, so only the part that is not idle is work.\n");
		return;
	}
	buffer_text(
		out,
		strstr(event->name, "cycles")
			? "cycles stop while a CPU idles, so the number of samples follows how busy it was.\n"
			: "the number of samples follows how much work the CPUs had, not the time.\n");
	buffer_text(
		begin_line(lines, ""),
		"Between recordings, compare shares and rates; 'tacho diff' shows whose work differs.\n");
}

void view_overview(const struct overview *overview, const char *margin, struct buffer *out)
{
	struct lines lines = { .overview = overview, .margin = margin, .out = out };
	const struct recorded_event *first = add_events(&lines);
	add_merge_hint(&lines);

	add_time(&lines);
	add_cpus(&lines);
	if (first)
		add_advice(&lines, first);
}
