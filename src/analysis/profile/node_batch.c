#include "analysis/profile/node_batch.h"

bool node_batch_settle(struct node_batch *batch, struct keyset *table)
{
	struct pending_node *nodes = batch->nodes.items;

	while (batch->ready.count) {
		size_t count = MIN(batch->ready.count, KEYSET_BATCH);
		struct pending_node *taken[KEYSET_BATCH];
		uint64_t keys[KEYSET_BATCH];
		uint32_t numbers[KEYSET_BATCH];

		for (size_t i = 0; i < count; i++) {
			taken[i] = &nodes[batch->ready.items[--batch->ready.count] - PENDING];
			keys[i] = pack_pair(taken[i]->stack, taken[i]->frame);
		}
		if (!keyset_add_batch(table, keys, count, 1, numbers))
			return false;
		for (size_t i = 0; i < count; i++) {
			taken[i]->stack = FIRST_NODE + numbers[i];
			for (uint32_t callee = taken[i]->first_callee; callee;
			     callee = nodes[callee - PENDING].next_sibling) {
				nodes[callee - PENDING].stack = taken[i]->stack;
				batch->ready.items[batch->ready.count++] = callee;
			}
		}
	}
	return true;
}

void node_batch_release(struct node_batch *batch)
{
	vec_release(&batch->nodes);
	vec_release(&batch->ready);
}
