#include "analysis/profile/flat_cache.h"

#include "base/pages.h"

enum { CACHE_LINE = 64 };

static MUST_USE struct error *pass_on(const struct flat_cache *cache, const struct flat_sum *sum,
				      uint64_t time, uint32_t ticket)
{

	struct dso_offset location =
		dso_offset_in(addr_space_find(sum->space, sum->address), sum->address, time);

	TRY(insert_batch_add(cache->batch,
			     (struct insert_batch_sum){
				     .context = sum->context,
				     .frame = insert_batch_frame(cache->batch, location, sum->mode),
				     .weight = { sum->period, sum->samples },
				     .ticket = ticket }));
	return insert_batch_settle_if_full(cache->batch);
}

static inline uint32_t ticket_of(const struct flat_cache *cache, const struct flat_sum *sum)
{
	return cache->log ? cache->tickets[sum - cache->sums] : 0;
}

static inline bool log_sample(const struct flat_cache *cache, const struct flat_sample *sample,
			      uint32_t ticket)
{
	return !cache->log ||
	       sample_log_add(cache->log, (struct timed_sample){ .time = sample->logged_time,
								 .period = sample->one.period,
								 .tally = ticket });
}

static MUST_USE struct error *start_sum(struct flat_cache *cache, const struct flat_sample *sample,
					struct flat_sum *sum)
{
	const struct mapping *mapping = addr_space_find(sample->one.space, sample->one.address);
	uint32_t ticket = cache->log ? (uint32_t)cache->log->tally_of_ticket.count : 0;

	TRY_ALLOC((!cache->log || vec_add(&cache->log->tally_of_ticket)) &&
		  log_sample(cache, sample, ticket));
	/* What lies at an address of generated code depends on the time: it cannot be summed. */
	if (mapping && mapping->generated)
		return pass_on(cache, &sample->one, sample->time, ticket);
	if (sum->samples)
		TRY(pass_on(cache, sum, 0, ticket_of(cache, sum)));
	else
		cache->held++;
	*sum = sample->one;
	if (cache->log)
		cache->tickets[sum - cache->sums] = ticket;
	return NULL;
}

static ALWAYS_INLINE MUST_USE struct error *settle(struct flat_cache *cache,
						   const struct flat_sample *sample)
{
	const struct flat_sum *one = &sample->one;
	struct flat_sum *pair = sample->pair;

	if (UNLIKELY(!pair))
		return NULL;

	struct flat_sum *sum = &pair[pair[1].address == one->address];
	if (sum->address != one->address || sum->space != one->space ||
	    sum->context != one->context || sum->mode != one->mode)
		return start_sum(cache, sample, &pair[pair[1].samples < pair[0].samples]);
	if (UNLIKELY(sum->samples == UINT16_MAX))
		return start_sum(cache, sample, sum);
	sum->period += one->period;
	sum->samples++;
	TRY_ALLOC(log_sample(cache, sample, ticket_of(cache, sum)));
	return NULL;
}

static inline struct flat_sum *fetch_pair(const struct flat_cache *cache, uint64_t address,
					  const struct addr_space *space, uint32_t context)
{
	struct flat_sum *pair = &cache->sums[hash_pair(address, (uintptr_t)space + context) %
					     (FLAT_CACHE_SUMS / 2) * 2];

	__builtin_prefetch(pair, 1);
	return pair;
}

struct error *flat_cache_add(struct flat_cache *cache, const struct sample_ctx *ctx,
			     uint32_t context, uint64_t period)
{
	struct flat_sample *sample = &cache->queue[cache->next++ % FLAT_QUEUE];
	const struct addr_space *space = snapshot_space(ctx->snapshot, ctx->sample.mode);

	if (UNLIKELY(!cache->sums)) {
		cache->sums = aligned_alloc(CACHE_LINE, FLAT_CACHE_SUMS * sizeof(*cache->sums));
		cache->tickets =
			cache->log ? calloc(FLAT_CACHE_SUMS, sizeof(*cache->tickets)) : NULL;
		TRY_ALLOC(cache->sums);
		pages_prepare(cache->sums, FLAT_CACHE_SUMS * sizeof(*cache->sums));
		memset(cache->sums, 0, FLAT_CACHE_SUMS * sizeof(*cache->sums));
	}
	TRY_ALLOC(cache->tickets || !cache->log);
	TRY(settle(cache, sample));
	sample->one = (struct flat_sum){ .address = ctx->sample.ip,
					 .space = space,
					 .period = period,
					 .context = context,
					 .samples = 1,
					 .mode = (uint8_t)ctx->sample.mode };
	sample->pair = fetch_pair(cache, ctx->sample.ip, space, context);
	sample->time = ctx->time;
	sample->logged_time = ctx->sample.time;
	return NULL;
}

struct error *flat_cache_add_alike(struct flat_cache *cache, const struct sample_ctx *ctx,
				   uint32_t context, const struct alike_sample *samples,
				   size_t count)
{
	const struct addr_space *space = snapshot_space(ctx->snapshot, ctx->sample.mode);
	struct flat_sample sample = { .one = { .space = space,

					       .context = context,
					       .samples = 1,
					       .mode = (uint8_t)ctx->sample.mode } };
	struct flat_sum *pairs[MOST_ALIKE];

	for (size_t i = 0; i < count; i++)
		pairs[i] = fetch_pair(cache, samples[i].ip, space, context);
	for (size_t i = 0; i < count; i++) {
		sample.one.address = samples[i].ip;
		sample.one.period = samples[i].period;
		sample.pair = pairs[i];
		sample.time = sample.logged_time = samples[i].time;
		TRY(settle(cache, &sample));
	}
	return NULL;
}

struct error *flat_cache_flush(struct flat_cache *cache)
{
	for (size_t i = 0; i < FLAT_QUEUE; i++)
		TRY(settle(cache, &cache->queue[i]));
	for (size_t i = 0; cache->sums && i < FLAT_CACHE_SUMS; i++)
		if (cache->sums[i].samples)
			TRY(pass_on(cache, &cache->sums[i], 0, ticket_of(cache, &cache->sums[i])));
	return NULL;
}

void flat_cache_release(struct flat_cache *cache)
{
	free(TAKE(cache->sums));
	free(TAKE(cache->tickets));
}
