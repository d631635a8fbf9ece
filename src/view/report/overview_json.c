/* Writes the overview as members of a report's JSON. */
#include <math.h>

#include "view/report/overview.h"

enum { DECIMALS = 4, SECONDS_DECIMALS = 9 };

static void add_seconds(struct json *json, const char *key, uint64_t nanoseconds)
{
	json_real(json, key, nanoseconds ? (double)nanoseconds / NS_PER_SECOND : NAN,
		  SECONDS_DECIMALS);
}

static void add_busy(const struct overview *overview, struct json *json)
{
	const struct cpu_time *time = &overview->time;

	if (!overview->cpus.numbers.count || overview->too_short) {
		json_null(json, "busy");
		return;
	}
	json_object(json, "busy");
	json_array(json, "cpus");
	vec_for_each(cpu, &overview->cpus.numbers)
		json_signed(json, NULL, *cpu);
	json_end_array(json);
	json_real(json, "seconds", time->busy, DECIMALS);
	json_real(json, "percent", 100 * time->busy / time->all, DECIMALS);
	for (enum cpu_domain domain = 0; domain < CPU_DOMAINS; domain++)
		json_real(json, domain == CPU_DOMAIN_OTHER ? "stolen" : cpu_domain_name(domain),
			  100 * time->in[domain] / time->all, DECIMALS);
	json_end_object(json);
}

static void add_thread_time(const struct pipeline_counts *counts, struct json *json)
{
	uint64_t spent[TIME_CATEGORIES] = { 0 };

	for (enum time_category category = 0; category < TIME_CATEGORIES; category++)
		spent[time_broadly(category)] += counts->spent[category];
	json_object(json, "thread_seconds");
	for (size_t category = 0; category < TIME_CATEGORIES; category++)
		if (time_categories[category].key)
			json_real(json, time_categories[category].key,
				  (double)spent[category] / NS_PER_SECOND, SECONDS_DECIMALS);
	json_end_object(json);
	json_real(json, "unwoken_seconds", (double)counts->spent_unwoken / NS_PER_SECOND,
		  SECONDS_DECIMALS);
	json_real(json, "unsplit_seconds", (double)counts->spent_unsplit / NS_PER_SECOND,
		  SECONDS_DECIMALS);
}

void view_overview_json(const struct overview *overview, struct json *json)
{
	static const char *const scopes[] = { "threads", "cpus", "cgroups", NULL };

	json_text(json, "scope", scopes[overview->scope]);
	add_seconds(json, "recorded_seconds", overview->recorded_ns);
	add_seconds(json, "sampled_seconds", overview->sampled_ns);
	add_busy(overview, json);
	if (overview->recording->has_timed)
		add_thread_time(pipeline_counts(overview->pipeline), json);
}

void view_event_overview_json(const struct overview *overview, uint32_t event, struct json *json)
{
	const struct recorded_event *recorded = &overview->recording->events.items[event];
	const struct event_attr *attr = &recorded->attr;
	const struct event_totals *totals = &overview->totals[event];
	const struct event_stats *stats = &totals->stats;
	uint64_t period = event_stats_period(stats), fixed = overview_fixed_period(overview, event);
	double rate = overview_busy_rate(overview, event);

	json_object(json, "measured");
	json_unsigned(json, "samples", totals->all.samples);
	json_unsigned(json, "selected_samples", totals->selected.samples);
	json_unsigned(json, "total", period);
	json_text(json, "unit", attr_is_clock(attr) ? "ns" : "events");
	json_real(json, "mean_period",
		  totals->all.samples ? (double)period / (double)totals->all.samples : NAN,
		  DECIMALS);
	json_bool(json, "fixed_period", fixed);
	json_real(json, "frequency", attr->flags & ATTR_FREQ ? (double)attr->period : NAN, 0);
	json_real(json, "per_busy_second", rate > 0 ? rate : NAN, DECIMALS);
	json_end_object(json);
	json_object(json, "split");
	for (enum cpu_domain domain = 0; domain < CPU_DOMAINS; domain++)
		json_real(json, cpu_domain_name(domain),
			  recorded->timed || cpu_domain_is_left_out(attr, stats, domain)
				  ? NAN
				  : percent_of(stats->period_in[domain], period),
			  DECIMALS);
	json_end_object(json);
}
