#include "analysis/named.h"

#include "analysis/broken_chains.h"
#include "analysis/node_batch.h"

enum { KNOWN_FUNCTIONS = 2048 };

/* What a site has become. Each is worked out when first needed. */
struct named_site {
	uint32_t sampled_code; /* plus one */
	uint32_t first_step, step_count; /* in site_steps, outermost first */
};

/* Where only functions and objects are told apart, all sites of a function read the same. */
struct known_function {
	const struct site *site;
	uint32_t code, step; /* plus one */
};

struct merger {
	struct known_function functions[KNOWN_FUNCTIONS];
	bool by_function;
	struct named_profile *out;
	struct pipeline *pipeline;
	const struct query *query;
	struct sites sites;
	struct named_site *named_sites;
	VEC(uint32_t) site_steps;
	struct node_batch batch;
	struct keyset tallies;
	bool inlines, has_code_keys, only_named;
	bool failed; /* no memory: every number given out since is 0 */
	/* For the part being merged. */
	const uint32_t *site_of;
	VEC(uint32_t) stack_of, context_of;
};

static void merger_release(struct merger *merger)
{
	sites_release(&merger->sites);
	free(merger->named_sites);
	vec_release(&merger->site_steps);
	node_batch_release(&merger->batch);
	keyset_release(&merger->tallies);
	vec_release(&merger->stack_of);
	vec_release(&merger->context_of);
}

static ALWAYS_INLINE uint32_t intern(struct merger *merger, struct keyset *set, const uint64_t *key,
				     size_t words)
{
	uint32_t number = keyset_add(set, key, words);

	merger->failed |= number == KEY_NONE;
	return number == KEY_NONE ? 0 : number;
}

uint32_t query_table_of(const struct query *query, const struct recording *recording,
			uint32_t event)
{
	return query->join_all	    ? 0
	       : query->join_groups ? recording->events.items[event].leader
				    : event;
}

/* Without a site, the code of the root under which cut stacks hang. */
static uint32_t code_of(struct merger *merger, struct call call)
{
	const struct sort_keys *keys = &merger->query->keys;
	struct cells *cells = &merger->out->cells;
	uint64_t words[MAX_KEYS] = { 0 }, *word = words;

	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++) {
		if (key->subject != OF_CODE)
			continue;
		if (call.site)
			*word++ = cell_of_call(cells, call, key);
		else
			*word++ = cell_of_text(
				cells, "[truncated]",
				key->aspect == KEY_SYMBOL || key->aspect == KEY_SYMBOL_OFFSET ? '.'
											      : 0);
	}
	return intern(merger, &merger->out->codes, words, merger->out->code_words);
}

static uint32_t step_of(struct merger *merger, struct call call)
{
	const struct query *query = merger->query;
	struct cells *cells = &merger->out->cells;
	uint32_t label = 0;

	if (query->graph.form != GRAPH_NONE)
		label = call.site ? cell_of_graph_node(cells, call, query->graph.unit)
				  : cell_of_text(cells, "[truncated]", 0);

	uint64_t key = pack_pair(label, query->children ? code_of(merger, call) : 0);
	if (query->keep_calls) {
		key = pack_pair(label, (uint32_t)merger->out->calls.count);
		merger->failed |= !vec_push(&merger->out->calls, call);
	}
	return intern(merger, &merger->out->steps, &key, 1);
}

/* NULL if what is worked out for this site holds for no other. */
static struct known_function *function_of_site(struct merger *merger, const struct site *site)
{
	if (!merger->by_function || !site->symbol.name)
		return NULL;

	struct known_function *known =
		&merger->functions[hash_u64((uintptr_t)site->symbol.name) % KNOWN_FUNCTIONS];
	const struct site *other = known->site;
	if (!other || other->symbol.name != site->symbol.name ||
	    other->symbol.start != site->symbol.start ||
	    other->frame.place.object != site->frame.place.object ||
	    other->frame.mode != site->frame.mode)
		*known = (struct known_function){ .site = site };
	return known;
}

static uint32_t step_of_site(struct merger *merger, struct call call)
{
	struct known_function *known = call.inlined ? NULL : function_of_site(merger, call.site);

	if (known && !known->step)
		known->step = 1 + step_of(merger, call);
	return known ? known->step - 1 : step_of(merger, call);
}

static uint32_t code_of_site(struct merger *merger, const struct site *site)
{
	struct known_function *known = function_of_site(merger, site);

	if (known && !known->code)
		known->code = 1 + code_of(merger, (struct call){ site });
	return known ? known->code - 1 : code_of(merger, (struct call){ site });
}

static const struct named_site *with_steps(struct merger *merger, uint32_t number)
{
	struct named_site *named = &merger->named_sites[number];
	const struct site *site = &merger->sites.list.items[number];

	if (LIKELY(named->step_count) || (merger->only_named && !site->symbol.name))
		return named;

	size_t count = merger->inlines ? MAX(site->source_count, 1) : 1;
	if (!vec_reserve(&merger->site_steps, count)) {
		merger->failed = true;
		return named;
	}
	named->first_step = (uint32_t)merger->site_steps.count;
	named->step_count = (uint32_t)count;
	for (size_t source = count; source--;)
		merger->site_steps.items[merger->site_steps.count++] =
			step_of_site(merger, (struct call){ site, source, source + 1 < count });
	return named;
}

static uint32_t push_step(struct merger *merger, uint32_t stack, uint32_t step)
{
	uint64_t key = pack_pair(stack, step);

	return FIRST_NODE + intern(merger, &merger->out->nodes, &key, 1);
}

static ALWAYS_INLINE uint32_t push_site(struct merger *merger, uint32_t stack, uint32_t frame)
{
	const struct named_site *site = with_steps(merger, merger->site_of[frame]);

	for (uint32_t step = 0; step < site->step_count; step++)
		stack = push_step(merger, stack, merger->site_steps.items[site->first_step + step]);
	return stack;
}

static struct error *merge_nodes(struct merger *merger, const struct profile_part *part,
				 uint32_t first, uint32_t end)
{
	uint32_t *stack_of = merger->stack_of.items;
	struct node_batch *batch = &merger->batch;

	for (uint32_t i = first; i < end; i++)
		__builtin_prefetch(&merger->named_sites[merger->site_of[(uint32_t)*keyset_key(
			&part->nodes, i, 1)]]);
	for (uint32_t i = first; i < end; i++) {
		uint64_t node = *keyset_key(&part->nodes, i, 1);
		const struct named_site *site = with_steps(merger, merger->site_of[(uint32_t)node]);
		uint32_t stack = stack_of[node >> 32];

		TRY_ALLOC(node_batch_reserve(batch, site->step_count));
		for (uint32_t step = 0; step < site->step_count; step++)
			stack = node_batch_add(batch, stack,
					       merger->site_steps.items[site->first_step + step]);
		stack_of[FIRST_NODE + i] = stack;
	}
	TRY_ALLOC(node_batch_settle(batch, &merger->out->nodes));
	for (uint32_t i = first; i < end; i++)
		stack_of[FIRST_NODE + i] = node_batch_stack(batch, stack_of[FIRST_NODE + i]);
	node_batch_clear(batch);
	return NULL;
}

/* A caller's node always comes before its callees'. */
static struct error *merge_stacks(struct merger *merger, const struct profile_part *part)
{
	enum { BATCH = 256 };

	merger->stack_of.count = 0;
	TRY_ALLOC(vec_reserve(&merger->stack_of, FIRST_NODE + (size_t)part->nodes.count));
	merger->stack_of.items[STACK_ROOT] = STACK_ROOT;
	merger->stack_of.items[STACK_CUT_ROOT] =
		push_step(merger, STACK_ROOT, step_of(merger, (struct call){ 0 }));
	for (uint32_t first = 0; first < part->nodes.count; first += BATCH)
		TRY(merge_nodes(merger, part, first, MIN(first + BATCH, part->nodes.count)));
	return NULL;
}

static struct error *merge_contexts(struct merger *merger, const struct profile_part *part)
{
	const struct sort_keys *keys = &merger->query->keys;
	struct named_profile *out = merger->out;

	merger->context_of.count = 0;
	for (uint32_t i = 0; i < part->contexts.count; i++) {
		const uint64_t *values = keyset_key(&part->contexts, i, out->context_words);
		uint64_t words[1 + MAX_KEYS] = { query_table_of(
			merger->query, pipeline_recording(merger->pipeline), (uint32_t)values[0]) };
		size_t at = 1;

		for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++) {
			if (key->subject == OF_SAMPLE)
				words[at] = cell_of_value(&out->cells, key, values[at],
							  merger->pipeline);
			else if (key->subject != OF_CODE)
				words[at] = cell_of_call(
					&out->cells,
					(struct call){
						&merger->sites.list
							 .items[merger->site_of[values[at]]] },
					key);
			at += key->subject != OF_CODE;
		}
		TRY_ALLOC(vec_push(&merger->context_of,
				   intern(merger, &out->contexts, words, out->context_words)));
	}
	return NULL;
}

/* A sample belongs to the function that holds its instruction, and to its innermost line. */
static uint32_t sampled_code(struct merger *merger, uint32_t frame)
{
	if (!merger->has_code_keys)
		return code_of(merger, (struct call){ 0 });

	uint32_t number = merger->site_of[frame];
	struct named_site *named = &merger->named_sites[number];
	if (!named->sampled_code)
		named->sampled_code = 1 + code_of_site(merger, &merger->sites.list.items[number]);
	return named->sampled_code - 1;
}

static struct named_tally name_tally(struct merger *merger, const struct profile_part *part,
				     uint32_t number)
{
	const uint64_t *key = keyset_key(&part->tallies, number, TALLY_WORDS);
	uint32_t context = (uint32_t)(key[0] >> 32);
	struct split_stack stack = { merger->stack_of.items[key[1] >> 32],
				     merger->stack_of.items[(uint32_t)key[1]] };

	if (merger->query->always_stacks && !key[1])
		stack.inner = push_site(merger, STACK_ROOT, (uint32_t)key[0]);
	return (struct named_tally){
		.context = merger->context_of.items[context],
		.code = sampled_code(merger, (uint32_t)key[0]),
		.event =
			(uint32_t)*keyset_key(&part->contexts, context, merger->out->context_words),
		.stack = stack,
	};
}

static struct error *merge_tallies(struct merger *merger, const struct profile_part *part,
				   uint32_t first, uint32_t count)
{
	enum { WORDS = 3 };
	struct named_profile *out = merger->out;
	struct named_tally tallies[KEYSET_BATCH];
	uint64_t keys[KEYSET_BATCH][WORDS];
	uint32_t numbers[KEYSET_BATCH];

	for (uint32_t i = 0; i < count; i++) {
		tallies[i] = name_tally(merger, part, first + i);
		keys[i][0] = pack_pair(tallies[i].context, tallies[i].code);
		keys[i][1] = pack_pair(tallies[i].stack.outer, tallies[i].stack.inner);
		keys[i][2] = tallies[i].event;
	}
	TRY_ALLOC(keyset_add_batch(&merger->tallies, keys[0], count, WORDS, numbers));
	for (uint32_t i = 0; i < count; i++) {
		TRY_ALLOC(numbers[i] < out->tallies.count || vec_push(&out->tallies, tallies[i]));
		weight_add(&out->tallies.items[numbers[i]].weight, part->weights.items[first + i]);
		if (merger->query->keep_times)
			TRY_ALLOC(vec_push(&vec_last(&out->logs).named_tally, numbers[i]));
	}
	return NULL;
}

static bool tells_only_functions(const struct query *query)
{
	for (const struct sort_key *key = query->keys.of; key < query->keys.of + query->keys.count;
	     key++)
		if (key->subject == OF_CODE && key->aspect != KEY_DSO && key->aspect != KEY_SYMBOL)
			return false;
	return query->graph.unit == GRAPH_BY_FUNCTION && !query->keep_calls;
}

static enum naming_depth depth_needed(const struct query *query, bool inlines)
{
	enum naming_depth depth = query->graph.form == GRAPH_NONE	   ? NAME_OBJECTS
				  : query->graph.unit == GRAPH_BY_FUNCTION ? NAME_SYMBOLS
									   : NAME_LINES;

	for (const struct sort_key *key = query->keys.of; key < query->keys.of + query->keys.count;
	     key++) {
		if (key->aspect == KEY_SOURCE_LINE || key->aspect == KEY_SOURCE_FILE)
			depth = NAME_LINES;
		else if (key->subject != OF_SAMPLE && key->aspect != KEY_DSO)
			depth = MAX(depth, NAME_SYMBOLS);
	}
	return (inlines || query->keep_calls) && depth != NAME_OBJECTS ? NAME_CALLS : depth;
}

/* Whole numbers are summed first, so that the shares do not depend on how the work was divided. */
static struct error *note_unnamed(const struct merger *merger, const struct profile *profile)
{
	struct objects *objects = pipeline_objects(merger->pipeline);
	AUTO_FREE uint64_t *unnamed = calloc(objects_count(objects) + 1, sizeof(*unnamed));
	uint64_t all = 0;

	TRY_ALLOC(unnamed);
	for (unsigned number = 0; number < profile->part_count; number++) {
		const struct profile_part *part = &profile->parts[number];

		for (uint32_t i = 0; i < part->tallies.count; i++) {
			uint32_t frame = (uint32_t)*keyset_key(&part->tallies, i, TALLY_WORDS);
			const struct site *site =
				&merger->sites.list.items[merger->sites.of_frame[number][frame]];

			all += part->weights.items[i].samples;
			if (site->frame.place.object && !site->symbol.name)
				unnamed[object_number(site->frame.place.object)] +=
					part->weights.items[i].samples;
		}
	}
	for (size_t i = 0; all && i < objects_count(objects); i++)
		objects_note_unnamed(objects, objects_at(objects, i),
				     (double)unnamed[i] / (double)all);
	return NULL;
}

/*
 * In the order of addresses, where neighbours share their names. Without frame pointers most frames
 * are stray addresses, each with a cell and a step of its own, so room is made for those first.
 */
static struct error *name_in_order(struct merger *merger)
{
	struct named_profile *out = merger->out;
	size_t expected = KNOWN_FUNCTIONS;

	vec_for_each(site, &merger->sites.list)
		expected += !site->symbol.name;
	TRY_ALLOC(cells_reserve(&out->cells, expected) &&
		  keyset_reserve(&out->codes, expected, out->code_words) &&
		  keyset_reserve(&out->steps, expected, 1));
	for (uint32_t i = 0; i < merger->sites.list.count; i++) {
		const struct site *site = &merger->sites.list.items[i];

		if (query_needs_stacks(merger->query))
			with_steps(merger, i);
		if (!site->frame.is_return && merger->has_code_keys)
			merger->named_sites[i].sampled_code = 1 + code_of_site(merger, site);
	}
	return NULL;
}

static struct error *merge_parts(struct merger *merger, struct profile *profile)
{
	size_t events = pipeline_recording(merger->pipeline)->events.count;
	struct named_profile *out = merger->out;

	out->totals = calloc(events, sizeof(*out->totals));
	merger->named_sites = calloc(merger->sites.list.count + 1, sizeof(*merger->named_sites));
	TRY_ALLOC(out->totals && merger->named_sites);
	TRY(name_in_order(merger));
	for (unsigned i = 0; i < profile->part_count; i++) {
		struct profile_part *part = &profile->parts[i];

		TRY_ALLOC(vec_push(&out->logs, part->log));
		part->log = (struct sample_log){ 0 };
		merger->site_of = merger->sites.of_frame[i];
		TRY(merge_stacks(merger, part));
		TRY(merge_contexts(merger, part));
		for (uint32_t first = 0; first < part->tallies.count; first += KEYSET_BATCH)
			TRY(merge_tallies(merger, part, first,
					  MIN(KEYSET_BATCH, part->tallies.count - first)));
		TRY_ALLOC(!merger->failed && !out->cells.failed);
		for (size_t event = 0; event < events; event++) {
			weight_add(&out->totals[event].all, part->totals[event].all);
			weight_add(&out->totals[event].selected, part->totals[event].selected);
			census_add(&out->totals[event].census, &part->totals[event].census);
		}
	}
	return NULL;
}

struct error *named_profile_make(struct pipeline *pipeline, const struct query *query,
				 struct notes *notes, struct named_profile *out)
{
	const struct pipeline_options *options = pipeline_options(pipeline);
	SCOPED(merger) merger = { .out = out, .pipeline = pipeline, .query = query };
	SCOPED(profile) profile = { 0 };

	TRY(profile_collect(pipeline, query, &profile));
	if (query->collected)
		TRY(query->collected(query->collected_context, &profile));

	SCOPED(progress_stage) stage = progress_enter(options->progress, "naming code");
	size_t code_keys = query->keys.count + 1 - profile.context_words;
	*out = (struct named_profile){ .cells.no_demangle = options->no_demangle,
				       .cells.verbose = query->verbose,
				       .context_words = profile.context_words,
				       .code_words = MAX(code_keys, 1) };
	merger.has_code_keys = code_keys;
	merger.only_named = options->filter.only_named;
	merger.by_function = tells_only_functions(query);
	merger.inlines = query_needs_stacks(query) && !options->no_inline;

	enum naming_depth depth = depth_needed(query, merger.inlines);
	if (merger.only_named)
		depth = MAX(depth, NAME_SYMBOLS);
	TRY(sites_make(&profile, depth, pipeline_pool(pipeline), &merger.sites));
	if (depth != NAME_OBJECTS && code_keys)
		TRY(note_unnamed(&merger, &profile));
	if (query_needs_stacks(query))
		TRY(explain_broken_chains(pipeline, &profile, &merger.sites, notes));
	TRY(merge_parts(&merger, &profile));
	if (query->keep_calls) {
		out->sites = merger.sites;
		merger.sites = (struct sites){ 0 };
	}
	return NULL;
}

void named_profile_release(struct named_profile *named)
{
	cells_release(&named->cells);
	keyset_release(&named->contexts);
	keyset_release(&named->codes);
	keyset_release(&named->steps);
	keyset_release(&named->nodes);
	vec_release(&named->tallies);
	free(named->totals);
	vec_release(&named->calls);
	sites_release(&named->sites);
	vec_for_each(log, &named->logs)
		sample_log_release(log);
	vec_release(&named->logs);
}
