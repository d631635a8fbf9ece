/*
 * Each sample's time and period, with the tally that it went to, in no particular order. A sample
 * takes eight bytes; what changes more rarely has entries of its own. Each worker writes its own
 * log, and the named profile takes them over.
 */
#pragma once

#include "base/vec.h"

struct timed_sample {
	uint64_t time, period;
	uint32_t tally;
};

#define LOG_TIME_HIGH (UINT32_MAX - 2)
#define LOG_PERIOD_HIGH (UINT32_MAX - 1)
#define LOG_PERIOD_LOW UINT32_MAX

/* A tally, with the low half of the time. Or one of the tags above, with that half. */
struct log_entry {
	uint32_t tag, half;
};

struct sample_log {
	VEC(struct log_entry) entries;
	struct timed_sample last;
	/*
	 * The flat cache logs a sample before its tally is known, under a ticket that stands for
	 * it.
	 */
	VEC(uint32_t) tally_of_ticket;
	VEC(uint32_t) named_tally; /* by the samples' `tally`, once they are named */
};

MUST_USE static inline bool sample_log_add(struct sample_log *log, struct timed_sample sample)
{
	if (!vec_reserve(&log->entries, 4))
		return false;

	struct log_entry *at = log->entries.items + log->entries.count;
	if ((sample.time ^ log->last.time) >> 32)
		*at++ = (struct log_entry){ LOG_TIME_HIGH, (uint32_t)(sample.time >> 32) };
	if ((sample.period ^ log->last.period) >> 32)
		*at++ = (struct log_entry){ LOG_PERIOD_HIGH, (uint32_t)(sample.period >> 32) };
	if ((uint32_t)(sample.period ^ log->last.period))
		*at++ = (struct log_entry){ LOG_PERIOD_LOW, (uint32_t)sample.period };
	*at++ = (struct log_entry){ sample.tally, (uint32_t)sample.time };
	log->entries.count = (size_t)(at - log->entries.items);
	log->last = sample;
	return true;
}

/* Set `log`; the rest starts as zeros. */
struct log_reader {
	const struct sample_log *log;
	size_t at;
	struct timed_sample sample;
};

static inline bool log_reader_next(struct log_reader *reader)
{
	const uint64_t low = UINT32_MAX;
	struct timed_sample *sample = &reader->sample;

	while (reader->at < reader->log->entries.count) {
		struct log_entry entry = reader->log->entries.items[reader->at++];
		uint64_t half = entry.half;

		if (LIKELY(entry.tag < LOG_TIME_HIGH)) {
			sample->time = (sample->time & ~low) | half;
			sample->tally = entry.tag;
			return true;
		}
		if (entry.tag == LOG_TIME_HIGH)
			sample->time = half << 32;
		else if (entry.tag == LOG_PERIOD_HIGH)
			sample->period = half << 32 | (sample->period & low);
		else
			sample->period = (sample->period & ~low) | half;
	}
	return false;
}

/* If tickets were logged: makes named_tally go by ticket, and no longer by tally. */
static inline void sample_log_redeem(struct sample_log *log)
{
	if (!log->tally_of_ticket.count)
		return;
	vec_for_each(tally, &log->tally_of_ticket)
		*tally = log->named_tally.items[*tally];
	free(log->named_tally.items);
	log->named_tally.items = TAKE(log->tally_of_ticket.items);
	log->named_tally.count = log->named_tally.capacity = log->tally_of_ticket.count;
	vec_release(&log->tally_of_ticket);
}

static inline void sample_log_release(struct sample_log *log)
{
	vec_release(&log->entries);
	vec_release(&log->tally_of_ticket);
	vec_release(&log->named_tally);
}
