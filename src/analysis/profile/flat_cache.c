#include "analysis/profile/flat_cache.h"

#include "base/pages.h"

enum { CACHE_LINE = 64 };

static MUST_USE struct error *pass_on(const struct flat_cache *all, const struct flat_sum *sum,
				      uint64_t time, uint32_t ticket)
{
	return sum->samples ? all->pass_on(all->receiver, sum,
					   dso_offset_in(addr_space_find(sum->space, sum->address),
							 sum->address, time),
					   ticket)
			    : NULL;
}

static inline uint32_t ticket_of(const struct flat_cache *all, const struct flat_sum *sum)
{
	return all->log ? all->tickets[sum - all->sums] : 0;
}

static inline bool log_sample(const struct flat_cache *all, const struct flat_sample *sample,
			      uint32_t ticket)
{
	return !all->log ||
	       sample_log_add(all->log, (struct timed_sample){ .time = sample->logged_time,
							       .period = sample->one.period,
							       .tally = ticket });
}

static MUST_USE struct error *start_sum(struct flat_cache *all, const struct flat_sample *sample,
					struct flat_sum *sum)
{
	const struct mapping *mapping = addr_space_find(sample->one.space, sample->one.address);
	uint32_t ticket = all->log ? (uint32_t)all->log->tally_of_ticket.count : 0;

	TRY_ALLOC((!all->log || vec_add(&all->log->tally_of_ticket)) &&
		  log_sample(all, sample, ticket));
	/* What lies at an address of generated code depends on the moment: it cannot be summed. */
	if (mapping && mapping->generated)
		return pass_on(all, &sample->one, sample->time, ticket);
	TRY(pass_on(all, sum, 0, ticket_of(all, sum)));
	all->held += !sum->samples;
	*sum = sample->one;
	if (all->log)
		all->tickets[sum - all->sums] = ticket;
	return NULL;
}

static ALWAYS_INLINE MUST_USE struct error *settle(struct flat_cache *all,
						   const struct flat_sample *sample)
{
	const struct flat_sum *one = &sample->one;
	struct flat_sum *pair = sample->pair;

	if (UNLIKELY(!pair))
		return NULL;

	struct flat_sum *sum = &pair[pair[1].address == one->address];
	if (sum->address != one->address || sum->space != one->space ||
	    sum->context != one->context || sum->mode != one->mode)
		return start_sum(all, sample, &pair[pair[1].samples < pair[0].samples]);
	if (UNLIKELY(sum->samples == UINT16_MAX))
		return start_sum(all, sample, sum);
	sum->period += one->period;
	sum->samples++;
	TRY_ALLOC(log_sample(all, sample, ticket_of(all, sum)));
	return NULL;
}

static inline struct flat_sum *fetch_pair(const struct flat_cache *all, uint64_t address,
					  const struct addr_space *space, uint32_t context)
{
	struct flat_sum *pair = &all->sums[hash_pair(address, (uintptr_t)space + context) %
					   (FLAT_CACHE_SUMS / 2) * 2];

	__builtin_prefetch(pair, 1);
	return pair;
}

struct error *flat_cache_add(struct flat_cache *all, const struct sample_ctx *ctx, uint32_t context,
			     uint64_t period)
{
	struct flat_sample *sample = &all->queue[all->next++ % FLAT_QUEUE];
	const struct addr_space *space = snapshot_space(ctx->snapshot, ctx->sample.mode);

	if (UNLIKELY(!all->sums)) {
		all->sums = aligned_alloc(CACHE_LINE, FLAT_CACHE_SUMS * sizeof(*all->sums));
		all->tickets = all->log ? calloc(FLAT_CACHE_SUMS, sizeof(*all->tickets)) : NULL;
		TRY_ALLOC(all->sums);
		pages_prepare(all->sums, FLAT_CACHE_SUMS * sizeof(*all->sums));
		memset(all->sums, 0, FLAT_CACHE_SUMS * sizeof(*all->sums));
	}
	TRY_ALLOC(all->tickets || !all->log);
	TRY(settle(all, sample));
	sample->one = (struct flat_sum){ .address = ctx->sample.ip,
					 .space = space,
					 .period = period,
					 .context = context,
					 .samples = 1,
					 .mode = (uint8_t)ctx->sample.mode };
	sample->pair = fetch_pair(all, ctx->sample.ip, space, context);
	sample->time = ctx->time;
	sample->logged_time = ctx->sample.time;
	return NULL;
}

struct error *flat_cache_add_alike(struct flat_cache *all, const struct sample_ctx *ctx,
				   uint32_t context, const struct alike_sample *samples,
				   size_t count)
{
	const struct addr_space *space = snapshot_space(ctx->snapshot, ctx->sample.mode);
	struct flat_sample sample = { .one = { .address = 0,
					       .space = space,
					       .period = 0,
					       .context = context,
					       .samples = 1,
					       .mode = (uint8_t)ctx->sample.mode } };
	struct flat_sum *pairs[MOST_ALIKE];

	for (size_t i = 0; i < count; i++)
		pairs[i] = fetch_pair(all, samples[i].ip, space, context);
	for (size_t i = 0; i < count; i++) {
		sample.one.address = samples[i].ip;
		sample.one.period = samples[i].period;
		sample.pair = pairs[i];
		sample.time = sample.logged_time = samples[i].time;
		TRY(settle(all, &sample));
	}
	return NULL;
}

struct error *flat_cache_flush(struct flat_cache *all)
{
	for (size_t i = 0; i < FLAT_QUEUE; i++)
		TRY(settle(all, &all->queue[i]));
	for (size_t i = 0; all->sums && i < FLAT_CACHE_SUMS; i++)
		TRY(pass_on(all, &all->sums[i], 0, ticket_of(all, &all->sums[i])));
	return NULL;
}

void flat_cache_release(struct flat_cache *all)
{
	free(TAKE(all->sums));
	free(TAKE(all->tickets));
}
