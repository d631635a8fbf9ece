#include "analysis/profile/profile.h"

#include "analysis/pipeline/trace_symbols.h"
#include "analysis/profile/flat_cache.h"
#include "analysis/profile/insert_batch.h"
#include "perfdata/branch.h"

struct collector {
	struct intake intake;
	struct lone_sums lone;
	/* The last context, and what it was made from. */
	uint32_t context, context_event;
	struct task_id context_task;
	const char *context_comm;
	struct buffer text;
} __attribute__((aligned(128)));

struct collection {
	const struct query *query;
	struct collector *collectors;
	size_t context_words;
	bool steady_context, needs_stacks, needs_code, sums_alone;
};

static struct error *take_stack(struct collector *collector, const struct visit *visit,
				struct split_stack *out)
{
	const struct stack *stack;

	TRY(visit_stack(visit, &stack));
	return intake_stack(&collector->intake, visit, stack, out);
}

static struct error *address_word(struct collector *collector, const struct visit *visit,
				  uint64_t address, uint64_t *out)
{
	enum cpu_mode mode = visit->sample.mode;
	const struct mapping *mapping = moment_find_anywhere(visit->moment, address, &mode);
	struct place place = place_in(mapping, address, visit->time);
	uint64_t key[FRAME_WORDS] = { (uintptr_t)place.object, place.offset, mode };

	*out = keyset_add(&collector->intake.part.frames, key, FRAME_WORDS);
	TRY_ALLOC(*out != KEY_NONE);
	return NULL;
}

static struct error *trace_word(const struct collection *collection, struct collector *collector,
				const struct visit *visit, const struct sort_key *key,
				uint64_t *out)
{
	const struct trace_format *format = collection->query->keys.formats[visit->event_index];
	struct bytes raw = { visit->tail.raw.at, cursor_left(&visit->tail.raw) };
	struct trace_symbols symbols = trace_symbols_of(visit->moment);
	struct buffer *text = &collector->text;

	text->size = 0;
	if (format && key->aspect == KEY_TRACE)
		trace_format_print(format, raw, &symbols, text);
	else if (format && key->fields[visit->event_index])
		trace_format_print_field(format, key->fields[visit->event_index], raw, &symbols,
					 text);
	else
		buffer_text(text, "N/A");
	*out = (uintptr_t)textset_intern(&collector->intake.part.trace_texts, buffer_as_text(text),
					 text->size);
	TRY_ALLOC(*out && !text->failed);
	return NULL;
}

static struct error *find_context(const struct collection *collection, struct collector *collector,
				  const struct visit *visit, const struct branch *branch)
{
	enum { CACHE_LINE = 64 };
	const struct sort_keys *keys = &collection->query->keys;
	uint64_t words[1 + MAX_KEYS] = { visit->event_index }, *word = words + 1;

	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++) {
		if (key->subject == OF_CODE)
			continue;
		if (key->subject == OF_DATA)
			TRY(address_word(collector, visit,
					 visit->sample.addr &
						 ~(uint64_t)(key->aspect == KEY_CACHE_LINE
								     ? CACHE_LINE - 1
								     : 0),
					 word));
		else if (key->subject != OF_SAMPLE)
			TRY(address_word(collector, visit,
					 key->subject == OF_BRANCH_SOURCE ? branch->from
									  : branch->to,
					 word));
		else if (key->aspect == KEY_TRACE || key->aspect == KEY_TRACE_FIELD)
			TRY(trace_word(collection, collector, visit, key, word));
		else
			*word = key_value(key, visit, branch->flags);
		word++;
	}
	collector->context =
		keyset_add(&collector->intake.part.contexts, words, collection->context_words);
	TRY_ALLOC(collector->context != KEY_NONE);
	collector->context_event = visit->event_index;
	collector->context_task = visit->moment->task;
	collector->context_comm = visit->moment->comm;
	return NULL;
}

static struct error *tally_lone(void *intake, const struct lone_sum *sum, struct place place,
				uint32_t ticket)
{
	TRY(intake_add(intake,
		       (struct intake_sum){ sum->context, intake_place(intake, place, sum->mode),
					    .weight = { sum->period, sum->samples },
					    .ticket = ticket }));
	return intake_settle_if_full(intake);
}

static struct error *tally_branches(const struct collection *collection,
				    struct collector *collector, const struct visit *visit,
				    uint32_t frame)
{
	for (struct cursor in = visit->tail.branches; cursor_left(&in);) {
		struct branch branch = branch_read(&in);

		TRY(find_context(collection, collector, visit, &branch));
		TRY(intake_add(&collector->intake, (struct intake_sum){ collector->context, frame,
									.weight = { 1, 1 } }));
	}
	return intake_settle_if_full(&collector->intake);
}

static inline uint64_t measure_of(enum measure measure, const struct visit *visit)
{
	if (LIKELY(measure == MEASURE_PERIOD))
		return visit->sample.period;
	return measure == MEASURE_WEIGHT
		       ? MAX(visit_weight(visit), 1)
		       : cursor_left(&visit->tail.branches) / sizeof(struct branch);
}

static inline bool context_holds(const struct collector *collector, const struct visit *visit)
{
	const struct moment *moment = visit->moment;

	return collector->context_event == visit->event_index &&
	       collector->context_comm == moment->comm &&
	       collector->context_task.tid == moment->task.tid &&
	       collector->context_task.pid == moment->task.pid;
}

static inline uint32_t sampled_frame(const struct collection *collection,
				     struct collector *collector, const struct visit *visit)
{
	return collection->needs_code ? intake_sampled_frame(&collector->intake, visit) : 0;
}

static struct error *collect_sample(void *context, const struct visit *visit)
{
	const struct collection *collection = context;
	struct collector *collector = &collection->collectors[visit->worker];
	struct event_totals *totals = &collector->intake.part.totals[visit->event_index];
	struct weight weight = { measure_of(collection->query->measure, visit), 1 };
	struct split_stack stack = { STACK_ROOT, STACK_ROOT };

	if (UNLIKELY(collection->query->screen)) {
		bool counts;

		TRY(collection->query->screen(collection->query->screen_context, visit, &counts));
		if (!counts)
			return NULL;
	}
	weight_add(&totals->all, weight);
	census_count(&totals->census, visit, weight.period);
	if (!visit->selected)
		return NULL;
	weight_add(&totals->selected, weight);
	if (UNLIKELY(collection->query->measure == MEASURE_BRANCHES))
		return tally_branches(collection, collector, visit,
				      sampled_frame(collection, collector, visit));
	if (UNLIKELY(!collection->steady_context || !context_holds(collector, visit)))
		TRY(find_context(collection, collector, visit, &(struct branch){ 0 }));
	if (collection->sums_alone)
		return lone_sums_add(&collector->lone, visit, collector->context, weight.period);

	uint32_t frame = sampled_frame(collection, collector, visit);
	if (collection->needs_stacks && event_has_stacks(&visit->event->attr))
		TRY(take_stack(collector, visit, &stack));
	TRY(intake_add(&collector->intake,
		       (struct intake_sum){
			       collector->context, frame, stack, weight, { visit->sample.time } }));
	return intake_settle_if_full(&collector->intake);
}

static struct error *collect_alike(void *context, const struct visit *visit,
				   const struct alike_sample *samples, size_t count)
{
	struct collector *collector = &((struct collection *)context)->collectors[visit->worker];
	struct event_totals *totals = &collector->intake.part.totals[visit->event_index];
	struct weight weight = { census_count_alike(&totals->census, visit, samples, count),
				 count };

	weight_add(&totals->all, weight);
	weight_add(&totals->selected, weight);
	return lone_sums_add_alike(&collector->lone, visit, collector->context, samples, count);
}

static struct error *finish_collector(void *context, size_t number, unsigned worker)
{
	struct collector *collector = &((struct collection *)context)->collectors[number];

	(void)worker;
	TRY(intake_expect(&collector->intake, collector->lone.held));
	TRY(lone_sums_flush(&collector->lone));
	return intake_settle(&collector->intake);
}

static void plan(struct collection *collection)
{
	const struct sort_keys *keys = &collection->query->keys;

	collection->context_words = 1;
	collection->steady_context = true;
	collection->needs_code = collection->query->by_mode;
	collection->needs_stacks = query_needs_stacks(collection->query);
	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++) {
		collection->needs_code |= key->subject == OF_CODE;
		collection->context_words += key->subject != OF_CODE;
		collection->steady_context &=
			key->subject == OF_CODE ||
			(key->subject == OF_SAMPLE && key->aspect <= KEY_PROCESS);
	}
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
	AUTO_FREE struct collector *collectors =
		aligned_alloc(_Alignof(struct collector), count * sizeof(*collectors));
	struct collection collection = { .query = query, .collectors = collectors };
	bool ready = true;

	plan(&collection);
	collection.needs_stacks &=
		recording_samples_have(pipeline_recording(pipeline), SAMPLE_CALLCHAIN);
	/* A feed brings too few samples at a time to repay clearing the table of lone sums. */
	collection.sums_alone = collection.needs_code && !collection.needs_stacks &&
				!pipeline_options(pipeline)->stream.feed;
	*out = (struct profile){ calloc(count, sizeof(*out->parts)),
				 .context_words = collection.context_words };
	TRY_ALLOC(collectors && out->parts);
	memset(collectors, 0, count * sizeof(*collectors));
	for (unsigned i = 0; i < count; i++) {
		/* Spare entries keep two workers' totals out of one cache line. */
		collectors[i].intake.part.totals = calloc(events + 4, sizeof(struct event_totals));
		collectors[i].intake.keeps_times = query->keep_times;
		collectors[i].context_event = KEY_NONE;
		collectors[i].lone = (struct lone_sums){
			.pass_on = tally_lone,
			.receiver = &collectors[i].intake,
			.log = query->keep_times ? &collectors[i].intake.part.log : NULL
		};
		ready &= !!collectors[i].intake.part.totals;
	}

	struct visitor visitor = { &collection, collect_sample, .wants_unselected = true,
				   .wants_names = needs_symbols(query) };
	if (collection.sums_alone && collection.steady_context && !query->screen &&
	    query->measure == MEASURE_PERIOD)
		visitor.alike = collect_alike;

	struct error *error = ready ? pipeline_run(pipeline, &visitor) : error_no_memory();
	if (!error)
		error = pool_run(pipeline_pool(pipeline), count, finish_collector, &collection);
	for (unsigned i = 0; i < count; i++) {
		out->parts[out->part_count++] = collectors[i].intake.part;
		intake_release(&collectors[i].intake);
		lone_sums_release(&collectors[i].lone);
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
		sample_log_release(&part->log);
		textset_release(&part->trace_texts);
		free(part->totals);
	}
	free(profile->parts);
	*profile = (struct profile){ 0 };
}
