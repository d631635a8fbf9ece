#include "analysis/export/stack_shares.h"

#include "base/sort.h"

/* Of the root of wake-ups, which must stay: it keeps their rows apart from those with a weight. */
#define LASTING_SHARE (WHOLE_SHARE << 16)

static uint32_t root_of(const struct stack_set *set, struct split_stack stack)
{
	uint32_t node = stack.outer ?: stack.inner;

	while (node && stack_node_at(&set->known_nodes, node).caller)
		node = stack_node_at(&set->known_nodes, node).caller;
	return node;
}

uint64_t *stack_shares_of_nodes(const struct stack_set *set)
{
	AUTO_FREE uint64_t *shares = calloc(set->known_nodes.count + 1, sizeof(*shares));
	AUTO_FREE uint64_t *totals = calloc(set->events.count, sizeof(*totals));

	if (!shares || !totals)
		return NULL;
	vec_for_each(row, &set->rows)
		totals[row->event] += row->weight.period;
	vec_for_each(row, &set->rows) {
		uint64_t share = 1 + (uint64_t)((unsigned __int128)row->weight.period *
						WHOLE_SHARE / MAX(totals[row->event], 1));

		shares[row->stack.outer] += share;
		shares[row->stack.inner] += share;
		if (stack_row_is_wakeup(row))
			shares[root_of(set, row->stack)] |= LASTING_SHARE;
	}
	for (uint32_t node = set->known_nodes.count; node; node--)
		shares[stack_node_at(&set->known_nodes, node).caller] += shares[node];
	shares[0] = 0;
	return TAKE(shares);
}

struct error *share_ranks_make(const uint64_t *shares, size_t count, struct share_ranks *out)
{
	TRY_ALLOC(vec_reserve(&out->list, count));
	for (size_t i = 0; i < count; i++)
		if (shares[i])
			out->list.items[out->list.count++] = shares[i];
	TRY_ALLOC(sort_by_first_word(out->list.items, out->list.count, sizeof(*shares)));
	return NULL;
}
