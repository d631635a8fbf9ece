#include "analysis/profile/profile.h"

#include "analysis/pipeline/off_cpu.h"
#include "analysis/pipeline/wakers.h"
#include "analysis/profile/flat_cache.h"
#include "analysis/profile/insert_batch.h"
#include "perfdata/branch.h"
#include "perfdata/data_source.h"

struct profile_collector {
	struct insert_batch batch;
	struct flat_cache flat;
	/* The last context, and what it was made from. */
	uint32_t context, context_event;
	struct task_id context_task;
	const char *context_comm;
	struct buffer text;
	uint64_t context_words[1 + MAX_KEYS];
} PER_WORKER;

struct collection {
	const struct query *query;
	struct profile_collector *collectors;
	bool excludes, steady_context, needs_stacks, needs_code, is_flat, keeps_wakeups;
};

static MUST_USE struct error *take_stack(struct profile_collector *collector,
					 const struct sample_ctx *ctx, struct split_stack *out)
{
	const struct stack *stack;

	TRY(sample_ctx_stack(ctx, &stack));
	return insert_batch_stack(&collector->batch, ctx, stack, out);
}

/* As if the wait had called its waker. */
static MUST_USE struct error *add_waker_stack(struct insert_batch *batch,
					      const struct sample_ctx *ctx, struct split_stack *out)
{
	static const struct stack_entry seam[] = {
		{ .address = CUT_WAKER_FRAME_ADDRESS, .mode = MODE_KERNEL },
		{ .address = WAKEUP_FRAME_ADDRESS, .mode = MODE_KERNEL },
	};
	const struct waker *waker = sample_ctx_waker(ctx);
	const struct stack *stack;

	if (waker->kind < WAKER_THREAD)
		return NULL;
	TRY(waker_stack(waker, &stack));

	bool is_whole = stack->end == STACK_WHOLE;
	TRY(insert_batch_extend(batch, ctx, seam + is_whole, COUNT_OF(seam) - is_whole, out));
	return insert_batch_extend(batch, &waker->ctx, stack->entries.items, stack->entries.count,
				   out);
}

/* For lanes: the waker's stack alone, below the seam. It weighs nothing, and is only in the log. */
static MUST_USE struct error *add_wakeup(struct profile_collector *collector,
					 const struct sample_ctx *ctx, uint32_t frame)
{
	struct insert_batch_sum sum = { .context = collector->context,
					.frame = frame,
					.stack = { STACK_ROOT, STACK_ROOT },
					.time = ctx->sample.time };

	if (!ctx->timed || !ctx->timed->waker.sample)
		return NULL;
	TRY(add_waker_stack(&collector->batch, ctx, &sum.stack));
	return sum.stack.inner == STACK_ROOT ? NULL : insert_batch_add(&collector->batch, sum);
}

static MUST_USE struct error *address_word(struct profile_collector *collector,
					   const struct sample_ctx *ctx, uint64_t address,
					   uint64_t *out)
{
	enum cpu_mode mode = ctx->sample.mode;
	const struct mapping *mapping = snapshot_find_anywhere(ctx->snapshot, address, &mode);
	struct dso_offset location = dso_offset_in(mapping, address, ctx->time);
	uint64_t key[FRAME_WORDS] = { (uintptr_t)location.dso, location.offset, mode };

	*out = keyset_add(&collector->batch.part.frames, key, FRAME_WORDS);
	TRY_ALLOC(*out != KEY_NONE);
	return NULL;
}

static MUST_USE struct error *text_word(struct profile_collector *collector,
					const struct sample_ctx *ctx, const struct sort_key *key,
					uint64_t *out)
{
	struct buffer *text = &collector->text;

	text->size = 0;
	key->text(key, ctx, text);
	*out = (uintptr_t)textset_intern(&collector->batch.part.key_texts, buffer_as_text(text),
					 text->size);
	TRY_ALLOC(*out && !text->failed);
	return NULL;
}

static inline uint64_t key_value(const struct sort_key *key, const struct sample_ctx *ctx,
				 const struct branch_entry *branch)
{
	if (key->value)
		return key->bucket ? key->bucket(key, key->value(ctx)) : key->value(ctx);
	if (key->branch_flags)
		return (branch->flags & key->branch_flags) >> __builtin_ctzll(key->branch_flags);
	assert(key->subject == OF_BRANCH_SOURCE || key->subject == OF_BRANCH_TARGET);
	return key->subject == OF_BRANCH_SOURCE ? branch->from : branch->to;
}

static MUST_USE struct error *find_context(const struct collection *collection,
					   struct profile_collector *collector,
					   const struct sample_ctx *ctx,
					   const struct branch_entry *branch)
{
	const struct sort_keys *keys = &collection->query->keys;
	uint64_t *words = collector->context_words;

	words[0] = ctx->event_index;
	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++) {
		if (key->subject == OF_CODE)
			continue;
		if (key->text)
			TRY(text_word(collector, ctx, key, &words[key->word]));
		else if (key->subject == OF_SAMPLE)
			words[key->word] = key_value(key, ctx, branch);
		else
			TRY(address_word(collector, ctx, key_value(key, ctx, branch),
					 &words[key->word]));
	}
	collector->context = keyset_add(&collector->batch.part.contexts, words,
					collector->batch.part.context_words);
	TRY_ALLOC(collector->context != KEY_NONE);
	collector->context_event = ctx->event_index;
	collector->context_task = ctx->snapshot->task;
	collector->context_comm = ctx->snapshot->comm;
	return NULL;
}

static MUST_USE struct error *tally_branches(const struct collection *collection,
					     struct profile_collector *collector,
					     const struct sample_ctx *ctx, uint32_t frame)
{
	for (struct cursor in = ctx->tail.branches; cursor_left(&in);) {
		struct branch_entry branch = branch_read(&in);

		TRY(find_context(collection, collector, ctx, &branch));
		TRY(insert_batch_add(&collector->batch,
				     (struct insert_batch_sum){ .context = collector->context,
								.frame = frame,
								.weight = { 1, 1 } }));
	}
	return insert_batch_settle_if_full(&collector->batch);
}

static inline uint64_t measure_of(enum measure measure, const struct sample_ctx *ctx)
{
	if (LIKELY(measure == MEASURE_PERIOD))
		return ctx->sample.period;
	if (measure == MEASURE_LATENCY)
		return sample_ctx_latency(ctx);
	return measure == MEASURE_WEIGHT
		       ? sample_ctx_access_weight(ctx)
		       : cursor_left(&ctx->tail.branches) / sizeof(struct branch_entry);
}

static inline bool context_holds(const struct profile_collector *collector,
				 const struct sample_ctx *ctx)
{
	const struct thread_snapshot *snapshot = ctx->snapshot;

	return collector->context_event == ctx->event_index &&
	       collector->context_comm == snapshot->comm &&
	       collector->context_task.tid == snapshot->task.tid &&
	       collector->context_task.pid == snapshot->task.pid;
}

static inline uint32_t sampled_frame(const struct collection *collection,
				     struct profile_collector *collector,
				     const struct sample_ctx *ctx)
{
	return collection->needs_code ? insert_batch_sampled_frame(&collector->batch, ctx) : 0;
}

static bool is_excluded(const struct query *query, const struct sample_ctx *ctx,
			struct event_totals *totals)
{
	const struct exclusions *excludes = &query->excludes;
	bool in_kernel = ctx->sample.mode == MODE_KERNEL || ctx->sample.mode == MODE_GUEST_KERNEL;

	if (query->keys.categories &&
	    !(ctx->timed && query->keys.categories & BIT(ctx->timed->category)))
		return true;
	if (excludes->unless_operation && !(ctx->tail.data_src & excludes->unless_operation)) {
		totals->without_operation += !(ctx->tail.data_src & DATA_SOURCE_ANY_OPERATION);
		return true;
	}
	return (in_kernel ? excludes->kernel : excludes->user) || (excludes->timed && ctx->timed);
}

static MUST_USE struct error *collect_sample(void *context, const struct sample_ctx *ctx)
{
	const struct collection *collection = context;
	struct profile_collector *collector = &collection->collectors[ctx->worker];
	struct event_totals *totals = &collector->batch.part.totals[ctx->event_index];
	struct weight weight = { measure_of(collection->query->measure, ctx), 1 };
	struct split_stack stack = { STACK_ROOT, STACK_ROOT };

	if (UNLIKELY(collection->excludes) && is_excluded(collection->query, ctx, totals))
		return NULL;
	weight_add(&totals->all, weight);
	event_stats_count(&totals->stats, ctx, weight.period);
	if (UNLIKELY(collection->query->two_measures))
		totals->second_all += collection->query->accumulators->value(ctx);
	if (!ctx->selected)
		return NULL;
	weight_add(&totals->selected, weight);
	if (UNLIKELY(collection->query->measure == MEASURE_BRANCHES))
		return tally_branches(collection, collector, ctx,
				      sampled_frame(collection, collector, ctx));
	if (UNLIKELY(!collection->steady_context || !context_holds(collector, ctx)))
		TRY(find_context(collection, collector, ctx, &(struct branch_entry){ 0 }));
	if (collection->is_flat)
		return flat_cache_add(&collector->flat, ctx, collector->context, weight.period);

	uint32_t frame = sampled_frame(collection, collector, ctx);
	if (collection->needs_stacks && event_has_stacks(&ctx->event->attr))
		TRY(take_stack(collector, ctx, &stack));
	if (collection->needs_stacks && UNLIKELY(collection->query->keys.has_waker))
		TRY(add_waker_stack(&collector->batch, ctx, &stack));
	if (UNLIKELY(collection->keeps_wakeups))
		TRY(add_wakeup(collector, ctx, frame));
	for (size_t i = 0; UNLIKELY(i < collection->query->accumulator_count); i++)
		TRY_ALLOC(vec_push(&collector->batch.values,
				   accumulator_value(&collection->query->accumulators[i], ctx)));
	TRY(insert_batch_add(&collector->batch,
			     (struct insert_batch_sum){ .context = collector->context,
							.frame = frame,
							.stack = stack,
							.weight = weight,
							.time = ctx->sample.time }));
	return insert_batch_settle_if_full(&collector->batch);
}

static MUST_USE struct error *collect_and_read_stack(void *context, const struct sample_ctx *ctx)
{
	const struct stack *stack;

	TRY(collect_sample(context, ctx));
	return ctx->selected && event_has_stacks(&ctx->event->attr) ? sample_ctx_stack(ctx, &stack)
								    : NULL;
}

static MUST_USE struct error *collect_alike(void *context, const struct sample_ctx *ctx,
					    const struct alike_sample *samples, size_t count)
{
	struct profile_collector *collector =
		&((struct collection *)context)->collectors[ctx->worker];
	struct event_totals *totals = &collector->batch.part.totals[ctx->event_index];
	struct weight weight = { event_stats_count_alike(&totals->stats, ctx, samples, count),
				 count };

	weight_add(&totals->all, weight);
	weight_add(&totals->selected, weight);
	return flat_cache_add_alike(&collector->flat, ctx, collector->context, samples, count);
}

static MUST_USE struct error *finish_collector(void *context, size_t number, unsigned worker)
{
	struct profile_collector *collector = &((struct collection *)context)->collectors[number];

	(void)worker;
	TRY(insert_batch_expect(&collector->batch, collector->flat.held));
	TRY(flat_cache_flush(&collector->flat));
	return insert_batch_settle(&collector->batch);
}

static struct collection plan(const struct pipeline *pipeline, const struct query *query)
{
	const struct sort_keys *keys = &query->keys;
	const struct exclusions *excludes = &query->excludes;
	struct collection collection = {
		.query = query,
		.excludes = excludes->kernel || excludes->user || excludes->timed ||
			    excludes->unless_operation || keys->categories,
		.steady_context = true,
		.needs_stacks =
			query_needs_stacks(query) &&
			recording_samples_have(pipeline_recording(pipeline), SAMPLE_CALLCHAIN),
		.needs_code = query->by_mode || keys->code_count,
	};

	assert(!query->accumulator_count || query->measure != MEASURE_BRANCHES);
	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++)
		collection.steady_context &= key->subject == OF_CODE || key->steady;
	collection.keeps_wakeups = collection.needs_stacks && query->keep_times &&
				   pipeline_options(pipeline)->stream.logs_threads;
	/* A feed brings too few samples at a time to repay clearing the flat cache. */
	collection.is_flat = collection.needs_code && !collection.needs_stacks &&
			     !query->accumulator_count && !pipeline_options(pipeline)->stream.feed;
	return collection;
}

static bool needs_symbols(const struct query *query)
{
	for (size_t i = 0; i < query->keys.count; i++)
		if (query->keys.of[i].subject != OF_SAMPLE && query->keys.of[i].aspect != KEY_DSO)
			return true;
	return query->graph.form != GRAPH_NONE || query->keys.has_parent;
}

struct error *profile_collect(struct pipeline *pipeline, const struct query *query,
			      struct profile *out)
{
	unsigned count = pool_workers(pipeline_pool(pipeline));
	size_t events = pipeline_recording(pipeline)->events.count;
	AUTO_FREE struct profile_collector *collectors =
		pool_worker_array(pipeline_pool(pipeline), sizeof(*collectors));
	struct collection collection = plan(pipeline, query);
	bool ready = true;

	collection.collectors = collectors;
	*out = (struct profile){ .parts = calloc(count, sizeof(*out->parts)) };
	TRY_ALLOC(collectors && out->parts);
	if (query->measure == MEASURE_LATENCY || query->two_measures)
		TRY(pipeline_count_parallelism(pipeline, "latency"));
	if (query->keys.has_parallelism)
		TRY(pipeline_count_parallelism(pipeline, "the sort key parallelism"));
	for (unsigned i = 0; i < count; i++) {
		/* Spare entries keep two workers' totals out of one cache line. */
		collectors[i].batch.part.totals = calloc(events + 4, sizeof(struct event_totals));
		collectors[i].batch.part.context_words = context_words_of(&query->keys);
		collectors[i].batch.query = query;
		collectors[i].context_event = KEY_NONE;
		collectors[i].flat = (struct flat_cache){
			.batch = &collectors[i].batch,
			.log = query->keep_times ? &collectors[i].batch.part.log : NULL
		};
		ready &= !!collectors[i].batch.part.totals;
	}

	struct visitor visitor = { .context = &collection,
				   .sample = collect_sample,
				   .wants_unselected = true,
				   .wants_names = needs_symbols(query) };
	if (query->count_cut_stacks &&
	    (!collection.needs_stacks || query->measure == MEASURE_BRANCHES))
		visitor.sample = collect_and_read_stack;
	if (collection.is_flat && collection.steady_context && !collection.excludes &&
	    query->measure == MEASURE_PERIOD)
		visitor.alike = collect_alike;

	struct error *error = ready ? pipeline_run(pipeline, &visitor) : error_no_memory();
	if (!error)
		error = pool_run(pipeline_pool(pipeline), count, finish_collector, &collection);
	for (unsigned i = 0; i < count; i++) {
		out->parts[out->part_count++] = collectors[i].batch.part;
		insert_batch_release(&collectors[i].batch);
		flat_cache_release(&collectors[i].flat);
		buffer_release(&collectors[i].text);
	}
	return error;
}

void profile_release(struct profile *profile)
{
	for (unsigned i = 0; i < profile->part_count; i++) {
		struct profile_part *part = &profile->parts[i];

		keyset_release(&part->frames);
		keyset_release(&part->nodes);
		keyset_release(&part->contexts);
		keyset_release(&part->tallies);
		vec_release(&part->weights);
		histograms_release(&part->histograms);
		sample_log_release(&part->log);
		textset_release(&part->key_texts);
		free(part->totals);
	}
	free(profile->parts);
	*profile = (struct profile){ 0 };
}
