/*
 * What an event's samples were like as a whole, whatever the rows are. A zeroed one has none, and
 * it owns nothing. Each worker counts in its own, and they are added afterwards.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

enum cpu_domain {
	CPU_DOMAIN_USER,
	CPU_DOMAIN_KERNEL,
	CPU_DOMAIN_GUEST,
	CPU_DOMAIN_IDLE,
	CPU_DOMAIN_OTHER,
	CPU_DOMAINS
};

enum { PERIOD_CLASSES = 64 };

struct event_stats {
	uint64_t period_in[CPU_DOMAINS];
	uint64_t period_of[PROCESS_ROLES];
	uint64_t period_on[MAX_CORE_KINDS]; /* by hybrid.place; 0 for an event of no known kind */
	uint64_t last_time, first_time_inverted;
	/* Sums of the squares of what each sample adds. Integers, so order is no matter. */
	unsigned __int128 squares, unselected_squares;
	uint64_t samples_by_period[PERIOD_CLASSES]; /* by the period's highest bit */
};

/* By the record's own mode: --ignore-callees may have moved the sample to a caller. */
static inline enum cpu_domain cpu_domain_of(const struct sample_ctx *ctx)
{
	enum cpu_mode mode = ctx->timed ? ctx->sample.mode : record_mode(&ctx->record);
	static const uint8_t of_mode[MISC_MODE_MASK + 1] = {
		CPU_DOMAIN_OTHER, CPU_DOMAIN_KERNEL, CPU_DOMAIN_USER,  CPU_DOMAIN_OTHER,
		CPU_DOMAIN_GUEST, CPU_DOMAIN_GUEST,  CPU_DOMAIN_OTHER, CPU_DOMAIN_OTHER,
	};

	return !ctx->sample.tid && mode == MODE_KERNEL ? CPU_DOMAIN_IDLE : of_mode[mode];
}

static inline int period_class(uint64_t period)
{
	return PERIOD_CLASSES - 1 - __builtin_clzll(period | 1);
}

static inline void event_stats_count(struct event_stats *stats, const struct sample_ctx *ctx,
				     uint64_t measure)
{
	const struct sample *sample = &ctx->sample;

	stats->period_in[cpu_domain_of(ctx)] += sample->period;
	stats->period_of[ctx->snapshot->role] += sample->period;
	if (UNLIKELY(ctx->event->hybrid.kind))
		stats->period_on[ctx->event->hybrid.place] += sample->period;
	stats->last_time = MAX(stats->last_time, sample->time);
	stats->first_time_inverted = MAX(stats->first_time_inverted, ~sample->time);
	stats->squares += (unsigned __int128)measure * measure;
	if (UNLIKELY(!ctx->selected))
		stats->unselected_squares += (unsigned __int128)measure * measure;
	stats->samples_by_period[period_class(sample->period)]++;
}

/* Selected samples, measured by their periods. Returns the sum of those. */
static inline uint64_t event_stats_count_alike(struct event_stats *stats,
					       const struct sample_ctx *ctx,
					       const struct alike_sample *samples, size_t count)
{
	uint64_t sum = 0, last = stats->last_time, first = ~stats->first_time_inverted;
	unsigned __int128 squares = 0;

	for (const struct alike_sample *sample = samples; sample < samples + count; sample++) {
		sum += sample->period;
		first = MIN(first, sample->time);
		last = MAX(last, sample->time);
		squares += (unsigned __int128)sample->period * sample->period;
		stats->samples_by_period[period_class(sample->period)]++;
	}
	stats->period_in[cpu_domain_of(ctx)] += sum;
	stats->period_of[ctx->snapshot->role] += sum;
	if (UNLIKELY(ctx->event->hybrid.kind))
		stats->period_on[ctx->event->hybrid.place] += sum;
	stats->last_time = last;
	stats->first_time_inverted = ~first;
	stats->squares += squares;
	return sum;
}

static inline void event_stats_add(struct event_stats *sum, const struct event_stats *more)
{
	for (size_t domain = 0; domain < CPU_DOMAINS; domain++)
		sum->period_in[domain] += more->period_in[domain];
	for (size_t role = 0; role < PROCESS_ROLES; role++)
		sum->period_of[role] += more->period_of[role];
	for (size_t place = 0; place < MAX_CORE_KINDS; place++)
		sum->period_on[place] += more->period_on[place];
	sum->last_time = MAX(sum->last_time, more->last_time);
	sum->first_time_inverted = MAX(sum->first_time_inverted, more->first_time_inverted);
	sum->squares += more->squares;
	sum->unselected_squares += more->unselected_squares;
	for (size_t size = 0; size < PERIOD_CLASSES; size++)
		sum->samples_by_period[size] += more->samples_by_period[size];
}

static inline uint64_t event_stats_period(const struct event_stats *stats)
{
	uint64_t period = 0;

	for (size_t domain = 0; domain < CPU_DOMAINS; domain++)
		period += stats->period_in[domain];
	return period;
}

static inline const char *cpu_domain_name(enum cpu_domain domain)
{
	return (const char *const[CPU_DOMAINS]){ "user", "kernel", "guest", "idle",
						 "other" }[domain];
}

/* Whether the event was told not to look there. */
static inline bool cpu_domain_is_left_out(const struct event_attr *attr,
					  const struct event_stats *stats, enum cpu_domain domain)
{
	static const uint64_t flags[CPU_DOMAINS] = {
		[CPU_DOMAIN_USER] = ATTR_EXCLUDE_USER,
		[CPU_DOMAIN_KERNEL] = ATTR_EXCLUDE_KERNEL,
		[CPU_DOMAIN_IDLE] = ATTR_EXCLUDE_IDLE,
	};

	return attr->flags & flags[domain] && !stats->period_in[domain];
}
