#include "analysis/mem/accesses.h"

#include "perfdata/data_source.h"

enum { WORD_EVENT, WORD_SOURCE, WORD_LATENCY, KEY_WORDS };

struct access_counts {
	struct keyset keys;
	VEC(uint64_t) samples; /* beside the keys */
	uint64_t of_unknown_kind;
} PER_WORKER;

struct error *accesses_begin(struct accesses *accesses, const struct pipeline *pipeline)
{
	const struct pool *pool = pipeline_pool(pipeline);

	TRY_ALLOC(accesses->of_worker = pool_worker_array(pool, sizeof(*accesses->of_worker)));
	accesses->workers = pool_workers(pool);
	return NULL;
}

static bool is_wanted(const struct accesses *accesses, uint64_t source)
{
	return (!accesses->loads && !accesses->stores) ||
	       (accesses->loads && source & DATA_SOURCE_LOAD) ||
	       (accesses->stores && source & DATA_SOURCE_STORE);
}

struct error *accesses_prefilter(void *accesses, const struct sample_ctx *ctx, bool *counts)
{
	struct access_counts *own = &((struct accesses *)accesses)->of_worker[ctx->worker];
	uint64_t source = ctx->tail.data_src;

	*counts = is_wanted(accesses, source);
	own->of_unknown_kind += !*counts && !(source & DATA_SOURCE_ANY_OPERATION);
	if (!*counts || !ctx->selected ||
	    !(ctx->event->attr.sample_type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT)))
		return NULL;

	uint64_t key[KEY_WORDS] = { ctx->event_index, source, sample_ctx_weight(ctx) };
	uint32_t number = keyset_add(&own->keys, key, KEY_WORDS);
	TRY_ALLOC(number != KEY_NONE && (number < own->samples.count || vec_add(&own->samples)));
	own->samples.items[number]++;
	return NULL;
}

struct alike {
	uint32_t event;
	const char *level;
	uint64_t latency, samples;
};

static int by_level_and_latency(const void *first, const void *second)
{
	const struct alike *a = first, *b = second;

	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	return a->level != b->level ? strcmp(a->level, b->level) : COMPARE(a->latency, b->latency);
}

static int fastest_first(const void *first, const void *second)
{
	const struct level_latency *a = first, *b = second;

	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	return a->median != b->median ? COMPARE(a->median, b->median) : strcmp(a->level, b->level);
}

static const char *level_name(struct textset *names, uint64_t source, struct buffer *scratch)
{
	scratch->size = 0;
	data_source_level(source, scratch);
	if (scratch->failed)
		return NULL;
	scratch->size -= scratch->data[scratch->size - 1] == ' ';
	return textset_intern(names, buffer_as_text(scratch), scratch->size);
}

/* The least latency that at least `percent` of the timed samples do not exceed. */
static uint64_t percentile(const struct alike *sorted, uint64_t timed, unsigned percent)
{
	for (uint64_t seen = sorted->samples; seen * 100 < timed * percent; seen += sorted->samples)
		sorted++;
	return sorted->latency;
}

static void sum_up(const struct alike *first, const struct alike *end, struct level_latency *out)
{
	double sum = 0;

	out->event = first->event;
	out->level = first->level;
	for (; first < end && !first->latency; first++)
		out->samples += first->samples;
	if (first == end)
		return;
	for (const struct alike *at = first; at < end; at++) {
		out->timed += at->samples;
		out->buckets[latency_bucket(at->latency)] += at->samples;
		sum += (double)at->latency * (double)at->samples;
	}
	out->samples += out->timed;
	out->mean = sum / (double)out->timed;
	out->least = first->latency;
	out->median = percentile(first, out->timed, 50);
	out->p90 = percentile(first, out->timed, 90);
	out->p99 = percentile(first, out->timed, 99);
	out->most = end[-1].latency;
}

static MUST_USE struct error *sum_levels(struct accesses *accesses, const struct alike *sorted,
					 size_t count)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct level_latency *level = vec_add(&accesses->levels);

		TRY_ALLOC(level);
		while (end < count && sorted[end].event == sorted[first].event &&
		       sorted[end].level == sorted[first].level)
			end++;
		sum_up(sorted + first, sorted + end, level);
	}
	vec_sort(&accesses->levels, fastest_first);
	return NULL;
}

struct error *accesses_finish(struct accesses *accesses)
{
	AUTO_VEC(struct alike) all = { 0 };
	SCOPED(buffer) scratch = { 0 };

	for (unsigned worker = 0; worker < accesses->workers; worker++) {
		const struct access_counts *part = &accesses->of_worker[worker];

		accesses->of_unknown_kind += part->of_unknown_kind;
		for (uint32_t i = 0; i < part->samples.count; i++) {
			const uint64_t *key = keyset_key(&part->keys, i, KEY_WORDS);
			struct alike alike = {
				.event = (uint32_t)key[WORD_EVENT],
				.level = level_name(&accesses->level_names, key[WORD_SOURCE],
						    &scratch),
				.latency = key[WORD_LATENCY],
				.samples = part->samples.items[i],
			};

			TRY_ALLOC(alike.level && vec_push(&all, alike));
		}
	}
	vec_sort(&all, by_level_and_latency);
	return sum_levels(accesses, all.items, all.count);
}

void accesses_release(struct accesses *accesses)
{
	for (unsigned worker = 0; worker < accesses->workers; worker++) {
		keyset_release(&accesses->of_worker[worker].keys);
		vec_release(&accesses->of_worker[worker].samples);
	}
	free(accesses->of_worker);
	vec_release(&accesses->levels);
	textset_release(&accesses->level_names);
}
