/*
 * Shortens the lightest stacks of a set that is not yet finished. Each keeps the calls that it
 * shares with heavier ones, and its leaf, so that every function's own weight stays exact.
 */
#include "analysis/export/stack_shares.h"

struct call_merger {
	struct stack_set *set;
	const uint64_t *share_of; /* by node */
	uint64_t limit; /* nodes up to this share go */
	uint32_t merged_frame;
	struct keyset nodes; /* the new table */
	uint32_t *node_of; /* for each old node the new one, or that of its nearest caller that
			      stays */
	VEC(struct split_stack) stacks; /* beside the set's rows */
	uint64_t *shortened, *whole; /* periods, by event */
	bool failed; /* no memory: every number given out since is 0 */
};

static void call_merger_release(struct call_merger *merger)
{
	keyset_release(&merger->nodes);
	free(merger->node_of);
	free(merger->shortened);
	free(merger->whole);
	vec_release(&merger->stacks);
}

static uint32_t add_node(struct call_merger *merger, uint32_t caller, uint32_t frame)
{
	uint64_t key = pack_pair(caller, frame);
	uint32_t number = keyset_add(&merger->nodes, &key, 1);

	merger->failed |= number == KEY_NONE;
	return number == KEY_NONE ? 0 : number + 1;
}

static bool stays(const struct call_merger *merger, uint32_t node)
{
	return !node || merger->share_of[node] > merger->limit;
}

static struct split_stack shorten(struct call_merger *merger, const struct stack_row *row)
{
	struct split_stack old = row->stack, callers = old;
	uint32_t *last = callers.inner ? &callers.inner : &callers.outer;

	if (stays(merger, old.outer) && stays(merger, old.inner))
		return (struct split_stack){ merger->node_of[old.outer],
					     merger->node_of[old.inner] };

	struct stack_node leaf = stack_node_at(&merger->set->known_nodes, *last);
	*last = leaf.caller;

	uint32_t inner = stays(merger, callers.outer) ? merger->node_of[callers.inner] : 0;
	if (!stays(merger, callers.outer) || !stays(merger, callers.inner)) {
		inner = add_node(merger, inner, merger->merged_frame);
		merger->shortened[row->event] += row->weight.period;
	}
	return (struct split_stack){ merger->node_of[callers.outer],
				     add_node(merger, inner, leaf.frame) };
}

/* Returns how many different stacks are left. */
static size_t shorten_all(struct call_merger *merger)
{
	const struct stack_set *set = merger->set;
	SCOPED(keyset) different = { 0 };

	keyset_release(&merger->nodes);
	merger->nodes = (struct keyset){ 0 };
	merger->stacks.count = 0;
	memset(merger->shortened, 0, set->events.count * sizeof(*merger->shortened));
	for (uint32_t i = 1; i <= set->known_nodes.count; i++) {
		struct stack_node node = stack_node_at(&set->known_nodes, i);
		uint32_t caller = merger->node_of[node.caller];

		merger->node_of[i] =
			stays(merger, i) ? add_node(merger, caller, node.frame) : caller;
	}
	vec_for_each(row, &set->rows) {
		struct split_stack stack = shorten(merger, row);
		uint64_t key = pack_pair(stack.outer, stack.inner);

		merger->stacks.items[merger->stacks.count++] = stack;
		merger->failed |= keyset_add(&different, &key, 1) == KEY_NONE;
	}
	return different.count;
}

static MUST_USE struct error *prepare(struct call_merger *merger)
{
	struct stack_set *set = merger->set;
	struct stack_frame frame = { .name = textset_add(&set->known_texts, MERGED_CALLS,
							 strlen(MERGED_CALLS)),
				     .kind = CODE_UNNAMED };
	uint64_t key[STACK_FRAME_WORDS];

	TRY_ALLOC(frame.name != KEY_NONE);
	memcpy(key, &frame, sizeof(key));
	merger->merged_frame = keyset_add(&set->known_frames, key, COUNT_OF(key));
	merger->node_of = calloc(set->known_nodes.count + 1, sizeof(*merger->node_of));
	merger->shortened = calloc(set->events.count, sizeof(*merger->shortened));
	merger->whole = calloc(set->events.count, sizeof(*merger->whole));
	TRY_ALLOC(merger->merged_frame != KEY_NONE && merger->node_of && merger->shortened &&
		  merger->whole && vec_reserve(&merger->stacks, set->rows.count));
	vec_for_each(row, &set->rows)
		merger->whole[row->event] += row->weight.period;
	return NULL;
}

static void explain(const struct call_merger *merger, struct notes *notes)
{
	double most = 0;

	for (size_t event = 0; event < merger->set->events.count; event++)
		most = MAX(most, percent_of(merger->shortened[event], merger->whole[event]));
	notes_add(
		notes,
		"boxes of at most %.2g%% each are merged into " MERGED_CALLS
		", so a function's total may be too low, by up to %.3g%% of all\n"
		"Its self is exact, and so are the wider boxes, top down. To see more, narrow the page with --time or --comms, raise --max-boxes, or use 'tacho report'.",
		percent_of(merger->limit, WHOLE_SHARE), most);
}

struct error *stack_set_merge_calls(struct stack_set *set, size_t most, struct notes *notes)
{
	/* A page's answers take time for each stack, and the leaves keep many of those apart. */
	enum { STEP = 4, NODES_PER_STACK = 10 };

	if (set->known_nodes.count <= most)
		return NULL;

	AUTO_FREE uint64_t *shares = stack_shares_of_nodes(set);
	SCOPED(call_merger) merger = { .set = set, .share_of = shares };
	SCOPED(share_ranks) ranks = { 0 };

	TRY_ALLOC(shares);
	TRY(share_ranks_make(shares, set->known_nodes.count + 1, &ranks));
	TRY(prepare(&merger));
	for (size_t kept = MAX(most / STEP, 1);; kept /= STEP) {
		merger.limit = share_ranks_limit(&ranks, kept);
		if (shorten_all(&merger) <= most / NODES_PER_STACK ||
		    kept <= MAX(most / 100, STEP) || merger.failed)
			break;
	}
	TRY_ALLOC(!merger.failed);
	vec_for_each(row, &set->rows)
		row->stack = merger.stacks.items[row - set->rows.items];
	keyset_release(&set->known_nodes);
	set->known_nodes = merger.nodes;
	merger.nodes = (struct keyset){ 0 };
	explain(&merger, notes);
	return NULL;
}
