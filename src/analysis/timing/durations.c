#include "analysis/timing/durations.h"

#include "base/sort.h"

enum { STEP_BITS = 6, STEPS = 1 << STEP_BITS, BUCKET_BITS = 16 };

/* Each doubling has STEPS buckets. */
static uint64_t bucket_of(uint64_t duration)
{
	unsigned shift = 63 - (unsigned)__builtin_clzll(duration | STEPS) - STEP_BITS;

	return (uint64_t)shift * STEPS + (duration >> shift);
}

static uint64_t middle_of(uint64_t bucket)
{
	uint64_t shift = bucket < 2 * STEPS ? 0 : bucket / STEPS - 1;

	return ((bucket - shift * STEPS) << shift) + BIT(shift) / 2;
}

struct error *durations_add(struct durations *all, const uint64_t kind[DURATION_KEY_WORDS],
			    uint64_t duration, bool marked)
{
	uint32_t number = keyset_add(&all->kinds, kind, DURATION_KEY_WORDS);

	TRY_ALLOC(number != KEY_NONE &&
		  (number < all->sums.count ||
		   vec_push(&all->sums, (struct duration_sum){ .least = UINT64_MAX })));

	struct duration_sum *sum = &all->sums.items[number];
	sum->count++;
	sum->marked += marked;
	sum->total += duration;
	sum->least = MIN(sum->least, duration);
	sum->most = MAX(sum->most, duration);

	uint64_t key = (uint64_t)number << BUCKET_BITS | bucket_of(duration);
	uint32_t bucket = keyset_add(&all->buckets, &key, 1);
	TRY_ALLOC(bucket != KEY_NONE &&
		  (bucket < all->bucket_counts.count || vec_add(&all->bucket_counts)));
	all->bucket_counts.items[bucket]++;
	return NULL;
}

struct filled_bucket {
	uint64_t key, count;
};

struct error *durations_find_percentiles(struct durations *all)
{
	AUTO_VEC(struct filled_bucket) buckets = { 0 };
	uint64_t below = 0;

	for (uint32_t i = 0; i < all->buckets.count; i++)
		TRY_ALLOC(
			vec_push(&buckets, (struct filled_bucket){ *keyset_key(&all->buckets, i, 1),
								   all->bucket_counts.items[i] }));
	TRY_ALLOC(sort_by_first_word(buckets.items, buckets.count, sizeof(*buckets.items)));
	vec_for_each(bucket, &buckets) {
		struct duration_sum *sum = &all->sums.items[bucket->key >> BUCKET_BITS];
		uint64_t rank = sum->count - sum->count / 100,
			 middle = middle_of(bucket->key % BIT(BUCKET_BITS));

		if (below < rank)
			sum->p99 = rank == sum->count ? sum->most
						      : MAX(sum->least, MIN(middle, sum->most));
		below += bucket->count;
		if (below == sum->count)
			below = 0;
	}
	return NULL;
}

void durations_release(struct durations *all)
{
	keyset_release(&all->kinds);
	vec_release(&all->sums);
	keyset_release(&all->buckets);
	vec_release(&all->bucket_counts);
}
