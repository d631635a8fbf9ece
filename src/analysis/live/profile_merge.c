#include "analysis/live/profile_merge.h"

enum { DECAY_PARTS = 8 };

/* For each number in `from`: its number in `to` plus one, or 0 until that is needed. */
struct profile_copier {
	const struct named_profile *from;
	struct named_profile *to;
	uint32_t *cells, *contexts, *codes, *frames, *stacks;
	VEC(uint32_t) path;
	struct arena arena;
	bool has_code_keys;
	bool failed; /* no memory: every number given out since is 0 */
};

static void profile_copier_release(struct profile_copier *copier)
{
	vec_release(&copier->path);
	arena_release(&copier->arena);
}

struct weight decay_apply(struct decay *decay, struct weight weight)
{
	uint64_t owed = decay->owed + weight.samples, kept = weight.samples - owed / DECAY_PARTS;

	decay->owed = owed % DECAY_PARTS;
	if (!kept)
		return (struct weight){ 0 };
	return (struct weight){
		(uint64_t)((unsigned __int128)weight.period * kept / weight.samples), kept
	};
}

static uint32_t intern(struct profile_copier *copier, struct keyset *set, const uint64_t *key,
		       size_t words)
{
	uint32_t number = keyset_add(set, key, words);

	copier->failed |= number == KEY_NONE;
	return number == KEY_NONE ? 0 : number;
}

static uint32_t copy_cell(struct profile_copier *copier, uint64_t cell)
{
	if (!copier->cells[cell])
		copier->cells[cell] =
			1 + cell_copy(&copier->to->cells, &copier->from->cells.list.items[cell]);
	return copier->cells[cell] - 1;
}

static uint32_t copy_context(struct profile_copier *copier, uint32_t context)
{
	size_t count = copier->from->context_words;
	const uint64_t *from = keyset_key(&copier->from->contexts, context, count);

	if (!copier->contexts[context]) {
		uint64_t words[1 + MAX_KEYS] = { from[0] };

		for (size_t i = 1; i < count; i++)
			words[i] = copy_cell(copier, from[i]);
		copier->contexts[context] = 1 + intern(copier, &copier->to->contexts, words, count);
	}
	return copier->contexts[context] - 1;
}

static uint32_t copy_code(struct profile_copier *copier, uint32_t code)
{
	size_t count = copier->from->code_words;

	if (!copier->codes[code]) {
		const uint64_t *from = keyset_key(&copier->from->codes, code, count);
		uint64_t words[MAX_KEYS] = { 0 };

		for (size_t i = 0; i < count && copier->has_code_keys; i++)
			words[i] = copy_cell(copier, from[i]);
		copier->codes[code] = 1 + intern(copier, &copier->to->codes, words, count);
	}
	return copier->codes[code] - 1;
}

static uint32_t copy_frame(struct profile_copier *copier, uint32_t frame)
{
	if (!copier->frames[frame]) {
		struct named_frame from = named_frame_at(copier->from, frame);
		uint64_t key =
			pack_pair(copy_cell(copier, from.label), copy_code(copier, from.code));

		copier->frames[frame] = 1 + intern(copier, &copier->to->frames, &key, 1);
	}
	return copier->frames[frame] - 1;
}

/* Goes up to the nearest caller that has been copied, and down again. */
static uint32_t copy_stack(struct profile_copier *copier, uint32_t stack)
{
	const struct keyset *nodes = &copier->from->nodes;

	for (; !copier->stacks[stack]; stack = profile_node_at(nodes, stack).caller)
		copier->failed |= !vec_push(&copier->path, stack);

	uint32_t copy = copier->stacks[stack] - 1;
	while (copier->path.count) {
		uint32_t callee = copier->path.items[--copier->path.count];
		uint64_t key =
			pack_pair(copy, copy_frame(copier, profile_node_at(nodes, callee).frame));

		copy = FIRST_NODE + intern(copier, &copier->to->nodes, &key, 1);
		copier->stacks[callee] = 1 + copy;
	}
	return copy;
}

static MUST_USE struct error *add_tally(struct merged_profile *merged,
					struct profile_copier *copier,
					const struct named_tally *from, struct weight weight)
{
	struct named_profile *to = &merged->named;
	struct named_tally tally = { .context = copy_context(copier, from->context),
				     .event = from->event };

	tally.code = copy_code(copier, from->code);
	tally.stack.outer = copy_stack(copier, from->stack.outer);
	tally.stack.inner = copy_stack(copier, from->stack.inner);

	uint64_t key[] = { pack_pair(tally.context, tally.code),
			   pack_pair(tally.stack.outer, tally.stack.inner), tally.event };
	uint32_t number = keyset_add(&merged->tally_keys, key, COUNT_OF(key));
	TRY_ALLOC(!copier->failed && !to->cells.failed && number != KEY_NONE &&
		  (number < to->tallies.count || vec_push(&to->tallies, tally)));
	weight_add(&to->tallies.items[number].weight, weight);
	weight_add(&to->totals[tally.event].selected, weight);
	weight_add(&to->totals[tally.event].all, weight);
	return NULL;
}

static bool copier_prepare(struct profile_copier *copier)
{
	const struct named_profile *from = copier->from;
	struct arena *arena = &copier->arena;

	copier->cells = arena_array(arena, from->cells.list.count, sizeof(uint32_t));
	copier->contexts = arena_array(arena, from->contexts.count, sizeof(uint32_t));
	copier->codes = arena_array(arena, from->codes.count, sizeof(uint32_t));
	copier->frames = arena_array(arena, from->frames.count, sizeof(uint32_t));
	copier->stacks =
		arena_array(arena, FIRST_NODE + (size_t)from->nodes.count, sizeof(uint32_t));
	if (copier->stacks)
		copier->stacks[STACK_ROOT] = 1 + STACK_ROOT;
	return copier->cells && copier->contexts && copier->codes && copier->frames &&
	       copier->stacks;
}

struct error *profile_merge(struct merged_profile *merged, const struct named_profile *from,
			    const struct query *query, size_t events, struct decay *decays)
{
	struct named_profile *to = &merged->named;
	SCOPED(profile_copier)
	copier = { .from = from, .to = to, .has_code_keys = query->keys.code_count };

	/* A histogram cannot be thinned out as weights are. */
	assert(!query->accumulator_count);
	if (!from->totals)
		return NULL;
	if (!to->totals)
		*to = (struct named_profile){ .context_words = from->context_words,
					      .code_words = from->code_words,
					      .totals = calloc(events, sizeof(*to->totals)) };
	TRY_ALLOC(to->totals && copier_prepare(&copier));
	vec_for_each(tally, &from->tallies) {
		struct weight weight =
			decays ? decay_apply(&decays[tally->event], tally->weight) : tally->weight;

		if (weight.samples)
			TRY(add_tally(merged, &copier, tally, weight));
	}
	for (size_t event = 0; event < events; event++) {
		const struct event_totals *totals = &from->totals[event];
		struct weight unselected = { totals->all.period - totals->selected.period,
					     totals->all.samples - totals->selected.samples };

		weight_add(&to->totals[event].all,
			   decays ? decay_apply(&decays[event], unselected) : unselected);
		if (!decays)
			event_stats_add(&to->totals[event].stats, &totals->stats);
	}
	return NULL;
}

void merged_profile_release(struct merged_profile *merged)
{
	named_profile_release(&merged->named);
	keyset_release(&merged->tally_keys);
	*merged = (struct merged_profile){ 0 };
}
