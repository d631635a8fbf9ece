/*
 * Nodes of stacks on their way into a table. A node's key holds its caller's number, so one stack
 * is a chain of cache misses. Here many stacks advance side by side, and their misses overlap. A
 * zeroed batch is empty. It owns its vectors, and is for the one thread that fills the table.
 */
#pragma once

#include "analysis/profile/profile.h"

/* Marks a number that stands for a place in a batch. No table grows this far. */
#define PENDING (UINT32_C(1) << 31)

struct pending_node {
	uint32_t stack; /* the caller's, and once settled its own */
	uint32_t frame;
	uint32_t first_callee, next_sibling; /* PENDING numbers, or 0 */
};

struct node_batch {
	VEC(struct pending_node) nodes;
	VEC(uint32_t) ready; /* those whose callers have their numbers */
};

static inline MUST_USE bool node_batch_reserve(struct node_batch *batch, size_t more)
{
	return vec_reserve(&batch->nodes, more) &&
	       vec_reserve(&batch->ready, batch->nodes.count + more - batch->ready.count);
}

/* There is room. `caller` may be pending, and so is the result. */
static inline uint32_t node_batch_add(struct node_batch *batch, uint32_t caller, uint32_t frame)
{
	uint32_t added = PENDING | (uint32_t)batch->nodes.count;
	struct pending_node *node = &batch->nodes.items[batch->nodes.count++];

	*node = (struct pending_node){ .stack = caller, .frame = frame };
	if (caller & PENDING) {
		node->next_sibling = batch->nodes.items[caller - PENDING].first_callee;
		batch->nodes.items[caller - PENDING].first_callee = added;
	} else {
		batch->ready.items[batch->ready.count++] = added;
	}
	return added;
}

/* Adds the nodes to `table`. False without memory. */
MUST_USE bool node_batch_settle(struct node_batch *batch, struct keyset *table);

/* After settling, and until the batch is cleared. */
static inline uint32_t node_batch_stack(const struct node_batch *batch, uint32_t stack)
{
	return stack & PENDING ? batch->nodes.items[stack - PENDING].stack : stack;
}

static inline void node_batch_clear(struct node_batch *batch)
{
	batch->nodes.count = 0;
}

void node_batch_release(struct node_batch *batch);
