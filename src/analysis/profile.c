#include "analysis/profile.h"

#include "analysis/lone_sums.h"
#include "analysis/trace_symbols.h"
#include "perfdata/branch.h"

enum { CACHED_FRAMES = 8192, TAG_RETURN = MISC_MODE_MASK + 1, TAG_VALID = 2 * TAG_RETURN };

struct cached_frame {
	uint64_t address;
	const struct space *space;
	uint32_t tag, frame;
};

struct path_entry {
	uint64_t address;
	uint32_t tag, node;
};

/* The last stack, root first. The next one mostly starts the same way. */
struct path {
	VEC(struct path_entry) entries;
	const struct space *space;
	uint32_t root;
};

struct collector {
	struct profile_part part;
	struct cached_frame frames[CACHED_FRAMES];
	struct lone_sums lone;
	struct path user_path, kernel_path;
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
	bool steady_context, needs_stacks, needs_code;
};

static uint32_t add_frame(struct profile_part *part, struct place place, uint32_t tag)
{
	uint64_t key[FRAME_WORDS] = { (uintptr_t)place.object, place.offset,
				      tag & ~(uint32_t)TAG_VALID };

	return keyset_add(&part->frames, key, FRAME_WORDS);
}

/* *tag loses TAG_VALID if the same address may mean other code at another time. */
static ALWAYS_INLINE uint32_t find_frame(struct collector *collector, const struct visit *visit,
					 uint64_t address, uint32_t *tag)
{
	const struct space *space = moment_space(visit->moment, *tag & MISC_MODE_MASK);
	struct cached_frame *cached = &collector->frames[hash_u64(address) % CACHED_FRAMES];

	if (LIKELY(cached->address == address && cached->space == space && cached->tag == *tag))
		return cached->frame;

	const struct mapping *mapping = space_find(space, address);
	uint32_t frame = add_frame(&collector->part, place_in(mapping, address, visit->time), *tag);
	if (mapping && mapping->generated)
		*tag = 0;
	else if (frame != KEY_NONE)
		*cached = (struct cached_frame){ address, space, *tag, frame };
	return frame;
}

static inline uint32_t tag_of(const struct stack_entry *entry)
{
	return TAG_VALID | entry->mode | (entry->is_return ? TAG_RETURN : 0);
}

/* Extends the stack at *node by `count` entries, which come leaf first. */
static inline struct error *intern_entries(struct collector *collector, const struct visit *visit,
					   struct path *path, const struct stack_entry *entries,
					   size_t count, uint32_t *node)
{
	size_t known = MIN(count, path->entries.count), depth = 0;

	for (; depth < known; depth++) {
		const struct stack_entry *entry = &entries[count - 1 - depth];
		const struct path_entry *former = &path->entries.items[depth];

		if (former->address != entry->address || former->tag != tag_of(entry))
			break;
		*node = former->node;
	}
	if (depth == count)
		return NULL;
	path->entries.count = depth;
	TRY_ALLOC(vec_reserve(&path->entries, count - depth));
	for (; depth < count; depth++) {
		const struct stack_entry *entry = &entries[count - 1 - depth];
		uint32_t tag = tag_of(entry),
			 frame = find_frame(collector, visit, entry->address, &tag);
		uint64_t key = pack_pair(*node, frame);
		uint32_t number = keyset_add(&collector->part.nodes, &key, 1);

		TRY_ALLOC(frame != KEY_NONE && number != KEY_NONE);
		*node = FIRST_NODE + number;
		/* Only the path's own space vouches for an address. */
		if (moment_space(visit->moment, entry->mode) != path->space)
			tag = 0;
		path->entries.items[depth] = (struct path_entry){ entry->address, tag, *node };
	}
	path->entries.count = count;
	return NULL;
}

static inline struct path *path_in(struct path *path, const struct space *space, uint32_t root)
{
	if (path->space != space || path->root != root)
		path->entries.count = 0;
	path->space = space;
	path->root = root;
	return path;
}

/* Following frame pointers through code that keeps none ends at once, or outside all code. */
static bool looks_broken(const struct visit *visit, const struct stack *stack)
{
	const struct stack_entry *root = stack->entries.count ? &vec_last(&stack->entries) : NULL;

	if (!root || root->mode != MODE_USER || stack->end != STACK_WHOLE ||
	    visit->event->attr.sample_type & (SAMPLE_STACK_USER | SAMPLE_BRANCH_STACK))
		return false;
	return !root->is_return || !space_find(visit->moment->user, root->address);
}

static struct error *intern_stack(struct collector *collector, const struct visit *visit,
				  struct split_stack *out)
{
	const struct stack *stack;

	TRY(visit_stack(visit, &stack));

	const struct stack_entry *entries = stack->entries.items;
	size_t count = stack->entries.count, in_kernel = 0;
	while (in_kernel < count && entries[in_kernel].mode == MODE_KERNEL)
		in_kernel++;
	collector->part.stacks++;
	collector->part.broken_chains += looks_broken(visit, stack);
	out->outer = stack->end == STACK_WHOLE ? STACK_ROOT : STACK_CUT_ROOT;
	TRY(intern_entries(collector, visit,
			   path_in(&collector->user_path, visit->moment->user, out->outer),
			   entries + in_kernel, count - in_kernel, &out->outer));
	return intern_entries(collector, visit,
			      path_in(&collector->kernel_path, visit->moment->kernel, STACK_ROOT),
			      entries, in_kernel, &out->inner);
}

static struct error *address_word(struct collector *collector, const struct visit *visit,
				  uint64_t address, uint64_t *out)
{
	enum cpu_mode mode = visit->sample.mode;
	const struct mapping *mapping = moment_find_anywhere(visit->moment, address, &mode);

	*out = add_frame(&collector->part, place_in(mapping, address, visit->time), mode);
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
	*out = (uintptr_t)textset_intern(&collector->part.trace_texts, buffer_as_text(text),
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
		keyset_add(&collector->part.contexts, words, collection->context_words);
	TRY_ALLOC(collector->context != KEY_NONE);
	collector->context_event = visit->event_index;
	collector->context_task = visit->moment->task;
	collector->context_comm = visit->moment->comm;
	return NULL;
}

static inline struct error *tally(struct profile_part *part, uint32_t context, uint32_t frame,
				  struct split_stack stack, struct weight weight)
{
	uint64_t key[TALLY_WORDS] = { pack_pair(context, frame),
				      pack_pair(stack.outer, stack.inner) };
	uint32_t number = keyset_add(&part->tallies, key, TALLY_WORDS);

	TRY_ALLOC(frame != KEY_NONE && number != KEY_NONE &&
		  (number < part->weights.count || vec_add(&part->weights)));
	weight_add(&part->weights.items[number], weight);
	part->last_tally = number;
	return NULL;
}

static struct error *tally_lone(void *part, const struct lone_sum *sum, struct place place)
{
	return tally(part, sum->context, add_frame(part, place, sum->mode),
		     (struct split_stack){ 0 }, (struct weight){ sum->period, sum->samples });
}

static struct error *tally_branches(const struct collection *collection,
				    struct collector *collector, const struct visit *visit,
				    uint32_t frame)
{
	for (struct cursor in = visit->tail.branches; cursor_left(&in);) {
		struct branch branch = branch_read(&in);

		TRY(find_context(collection, collector, visit, &branch));
		TRY(tally(&collector->part, collector->context, frame, (struct split_stack){ 0 },
			  (struct weight){ 1, 1 }));
	}
	return NULL;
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
	uint32_t tag = TAG_VALID | visit->sample.mode;

	return collection->needs_code ? find_frame(collector, visit, visit->sample.ip, &tag) : 0;
}

static struct error *collect_sample(void *context, const struct visit *visit)
{
	const struct collection *collection = context;
	struct collector *collector = &collection->collectors[visit->worker];
	struct event_totals *totals = &collector->part.totals[visit->event_index];
	struct weight weight = { measure_of(collection->query->measure, visit), 1 };
	struct split_stack stack = { STACK_ROOT, STACK_ROOT };

	if (UNLIKELY(collection->query->screen)) {
		bool counts;

		TRY(collection->query->screen(collection->query->screen_context, visit, &counts));
		if (!counts)
			return NULL;
	}
	weight_add(&totals->all, weight);
	if (!visit->selected)
		return NULL;
	weight_add(&totals->selected, weight);
	if (UNLIKELY(collection->query->measure == MEASURE_BRANCHES))
		return tally_branches(collection, collector, visit,
				      sampled_frame(collection, collector, visit));
	if (UNLIKELY(!collection->steady_context || !context_holds(collector, visit)))
		TRY(find_context(collection, collector, visit, &(struct branch){ 0 }));
	if (collection->needs_code && !collection->needs_stacks)
		return lone_sums_add(&collector->lone, visit, collector->context, weight.period);

	uint32_t frame = sampled_frame(collection, collector, visit);
	if (collection->needs_stacks && event_has_stacks(&visit->event->attr))
		TRY(intern_stack(collector, visit, &stack));
	TRY(tally(&collector->part, collector->context, frame, stack, weight));
	if (collection->query->keep_times)
		TRY_ALLOC(vec_push(&collector->part.log.list,
				   (struct timed_sample){ visit->sample.time, weight.period,
							  collector->part.last_tally }));
	return NULL;
}

static struct error *finish_collector(void *context, size_t number, unsigned worker)
{
	(void)worker;
	return lone_sums_flush(&((struct collection *)context)->collectors[number].lone);
}

static void plan(struct collection *collection)
{
	const struct sort_keys *keys = &collection->query->keys;

	collection->context_words = 1;
	collection->steady_context = true;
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
	return query->graph.form != GRAPH_NONE;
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
	*out = (struct profile){ calloc(count, sizeof(*out->parts)),
				 .context_words = collection.context_words };
	TRY_ALLOC(collectors && out->parts);
	memset(collectors, 0, count * sizeof(*collectors));
	for (unsigned i = 0; i < count; i++) {
		/* Spare entries keep two workers' totals out of one cache line. */
		collectors[i].part.totals = calloc(events + 4, sizeof(struct event_totals));
		collectors[i].context_event = KEY_NONE;
		collectors[i].lone = (struct lone_sums){ .pass_on = tally_lone,
							 .receiver = &collectors[i].part };
		ready &= !!collectors[i].part.totals;
	}

	struct visitor visitor = { &collection, collect_sample, .wants_unselected = true,
				   .wants_names = needs_symbols(query) };
	struct error *error = ready ? pipeline_run(pipeline, &visitor) : error_no_memory();
	if (!error)
		error = pool_run(pipeline_pool(pipeline), count, finish_collector, &collection);
	for (unsigned i = 0; i < count; i++) {
		out->parts[out->part_count++] = collectors[i].part;
		vec_release(&collectors[i].user_path.entries);
		vec_release(&collectors[i].kernel_path.entries);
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
