#include "analysis/lone_sums.h"

#include "base/pages.h"

enum { CACHE_LINE = 64 };

static struct error *pass_on(const struct lone_sums *all, const struct lone_sum *sum, uint64_t time)
{
	return sum->samples ? all->pass_on(all->receiver, sum,
					   place_in(space_find(sum->space, sum->address),
						    sum->address, time))
			    : NULL;
}

static struct error *start_sum(const struct lone_sums *all, const struct lone_sample *sample,
			       struct lone_sum *sum)
{
	const struct mapping *mapping = space_find(sample->one.space, sample->one.address);

	/* What lies at an address of generated code depends on the moment: it cannot be summed. */
	if (mapping && mapping->generated)
		return pass_on(all, &sample->one, sample->time);
	TRY(pass_on(all, sum, 0));
	*sum = sample->one;
	return NULL;
}

static inline struct error *settle(const struct lone_sums *all, const struct lone_sample *sample)
{
	const struct lone_sum *one = &sample->one;
	struct lone_sum *pair = sample->pair;

	if (UNLIKELY(!pair))
		return NULL;

	struct lone_sum *sum = &pair[pair[1].address == one->address];
	if (sum->address != one->address || sum->space != one->space ||
	    sum->context != one->context || sum->mode != one->mode)
		return start_sum(all, sample, &pair[pair[1].samples < pair[0].samples]);
	if (UNLIKELY(sum->samples == UINT16_MAX))
		return start_sum(all, sample, sum);
	sum->period += one->period;
	sum->samples++;
	return NULL;
}

struct error *lone_sums_add(struct lone_sums *all, const struct visit *visit, uint32_t context,
			    uint64_t period)
{
	struct lone_sample *sample = &all->queue[all->next++ % LONE_QUEUE];
	const struct space *space = moment_space(visit->moment, visit->sample.mode);

	if (UNLIKELY(!all->sums)) {
		all->sums = aligned_alloc(CACHE_LINE, LONE_SUMS * sizeof(*all->sums));
		TRY_ALLOC(all->sums);
		pages_prepare(all->sums, LONE_SUMS * sizeof(*all->sums));
		memset(all->sums, 0, LONE_SUMS * sizeof(*all->sums));
	}
	TRY(settle(all, sample));
	sample->one = (struct lone_sum){ visit->sample.ip, space, period,
					 context,	   1,	  (uint8_t)visit->sample.mode };
	sample->pair = &all->sums[hash_pair(visit->sample.ip, (uintptr_t)space + context) %
				  (LONE_SUMS / 2) * 2];
	sample->time = visit->time;
	__builtin_prefetch(sample->pair, 1);
	return NULL;
}

struct error *lone_sums_flush(struct lone_sums *all)
{
	for (size_t i = 0; i < LONE_QUEUE; i++)
		TRY(settle(all, &all->queue[i]));
	for (size_t i = 0; all->sums && i < LONE_SUMS; i++)
		TRY(pass_on(all, &all->sums[i], 0));
	return NULL;
}

void lone_sums_release(struct lone_sums *all)
{
	free(TAKE(all->sums));
}
