/* What an event's samples were like as a whole, whatever the rows are. A zeroed one has none. */
#pragma once

#include "analysis/pipeline/pipeline.h"

enum realm { REALM_USER, REALM_KERNEL, REALM_GUEST, REALM_IDLE, REALM_OTHER, REALMS };

enum { PERIOD_CLASSES = 64 };

struct census {
	uint64_t period_in[REALMS];
	uint64_t period_of[PARTIES];
	uint64_t last_time, first_time_inverted;
	/* Sums of the squares of what each sample adds. Integers, so order is no matter. */
	unsigned __int128 squares, unselected_squares;
	uint64_t samples_by_period[PERIOD_CLASSES]; /* by the period's highest bit */
};

static inline enum realm realm_of(const struct sample *sample)
{
	static const uint8_t of_mode[MISC_MODE_MASK + 1] = {
		REALM_OTHER, REALM_KERNEL, REALM_USER,	REALM_OTHER,
		REALM_GUEST, REALM_GUEST,  REALM_OTHER, REALM_OTHER,
	};

	return !sample->tid && sample->mode == MODE_KERNEL ? REALM_IDLE : of_mode[sample->mode];
}

static inline int period_class(uint64_t period)
{
	return PERIOD_CLASSES - 1 - __builtin_clzll(period | 1);
}

static inline void census_count(struct census *census, const struct visit *visit, uint64_t measure)
{
	const struct sample *sample = &visit->sample;

	census->period_in[realm_of(sample)] += sample->period;
	census->period_of[visit->moment->party] += sample->period;
	census->last_time = MAX(census->last_time, sample->time);
	census->first_time_inverted = MAX(census->first_time_inverted, ~sample->time);
	census->squares += (unsigned __int128)measure * measure;
	if (UNLIKELY(!visit->selected))
		census->unselected_squares += (unsigned __int128)measure * measure;
	census->samples_by_period[period_class(sample->period)]++;
}

/* Selected samples, measured by their periods. Returns the sum of those. */
static inline uint64_t census_count_alike(struct census *census, const struct visit *visit,
					  const struct alike_sample *samples, size_t count)
{
	uint64_t sum = 0, last = census->last_time, first = ~census->first_time_inverted;
	unsigned __int128 squares = 0;

	for (const struct alike_sample *sample = samples; sample < samples + count; sample++) {
		sum += sample->period;
		first = MIN(first, sample->time);
		last = MAX(last, sample->time);
		squares += (unsigned __int128)sample->period * sample->period;
		census->samples_by_period[period_class(sample->period)]++;
	}
	census->period_in[realm_of(&visit->sample)] += sum;
	census->period_of[visit->moment->party] += sum;
	census->last_time = last;
	census->first_time_inverted = ~first;
	census->squares += squares;
	return sum;
}

static inline void census_add(struct census *sum, const struct census *more)
{
	for (size_t realm = 0; realm < REALMS; realm++)
		sum->period_in[realm] += more->period_in[realm];
	for (size_t party = 0; party < PARTIES; party++)
		sum->period_of[party] += more->period_of[party];
	sum->last_time = MAX(sum->last_time, more->last_time);
	sum->first_time_inverted = MAX(sum->first_time_inverted, more->first_time_inverted);
	sum->squares += more->squares;
	sum->unselected_squares += more->unselected_squares;
	for (size_t size = 0; size < PERIOD_CLASSES; size++)
		sum->samples_by_period[size] += more->samples_by_period[size];
}

static inline uint64_t census_period(const struct census *census)
{
	uint64_t period = 0;

	for (size_t realm = 0; realm < REALMS; realm++)
		period += census->period_in[realm];
	return period;
}

static inline const char *realm_name(enum realm realm)
{
	return (const char *const[REALMS]){ "user", "kernel", "guest", "idle", "other" }[realm];
}

/* Whether the event was told not to look there. */
static inline bool realm_is_left_out(const struct event_attr *attr, const struct census *census,
				     enum realm realm)
{
	static const uint64_t flags[REALMS] = {
		[REALM_USER] = ATTR_EXCLUDE_USER,
		[REALM_KERNEL] = ATTR_EXCLUDE_KERNEL,
		[REALM_IDLE] = ATTR_EXCLUDE_IDLE,
	};

	return attr->flags & flags[realm] && !census->period_in[realm];
}
