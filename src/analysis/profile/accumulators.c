#include "analysis/profile/accumulators.h"

#include "analysis/profile/sample_values.h"

static uint64_t period_of(const struct sample_ctx *ctx)
{
	return ctx->sample.period;
}

const struct accumulator period_accumulator = { .value = period_of, .add = histogram_add_rounded },
			 latency_accumulator = { .value = sample_ctx_latency,
						 .add = histogram_add_rounded };

const struct accumulator wait_accumulators[WAIT_ACCUMULATORS] = {
	[WAITS_IN_PARTS] = { .value = sample_ctx_wait, .add = histogram_add_rounded },
	[WAITS_WHOLE] = { .value = sample_ctx_whole_wait, .add = histogram_add_rounded },
};

const struct accumulator weight_accumulators[SAMPLE_WEIGHTS] = {
	{ .value = sample_ctx_weight, .add = histogram_add },
	{ .value = sample_ctx_instruction_latency, .add = histogram_add_rounded },
	{ .value = sample_ctx_retire_latency, .add = histogram_add_rounded },
};

const struct accumulator access_accumulator = { .value = sample_ctx_access_weight,
						.add = histogram_add_rounded };

bool histograms_extend(struct histograms *all, size_t count)
{
	while (all->of.count < count)
		if (!vec_add(&all->of))
			return false;
	return true;
}

bool histograms_merge(struct histograms *into, size_t first, const struct histograms *from,
		      size_t first_from, size_t count)
{
	bool fine = histograms_extend(into, first + count);

	for (size_t i = 0; fine && i < count; i++)
		fine = histogram_merge(&into->of.items[first + i], &from->of.items[first_from + i]);
	return fine;
}

void histograms_release(struct histograms *all)
{
	vec_for_each(histogram, &all->of)
		histogram_release(histogram);
	vec_release(&all->of);
}
