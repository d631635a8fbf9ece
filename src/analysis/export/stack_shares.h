/*
 * What the parts of a stack set weigh before it is finished, so that the smallest can be merged.
 * The caller owns what these return. They run on the thread that builds the set.
 */
#pragma once

#include "analysis/export/stack_set.h"

/* Shares are whole numbers, so that their sums do not depend on the order of the rows. */
#define WHOLE_SHARE (UINT64_C(1) << 36)

/*
 * By node, with its callees; NULL without memory. Several events add up, and so do all the uses of
 * an inner node, so a share is never too low.
 */
uint64_t *stack_shares_of_nodes(const struct stack_set *set);

/* Rising, and without zeros. */
struct share_ranks {
	VEC(uint64_t) list;
};

DEFINE_RELEASE(share_ranks, vec, list)

MUST_USE struct error *share_ranks_make(const uint64_t *shares, size_t count,
					struct share_ranks *out);

/* At most so many lie above it; fewer, since those of equal weight go or stay together. */
static inline uint64_t share_ranks_limit(const struct share_ranks *ranks, size_t most)
{
	return most < ranks->list.count ? ranks->list.items[ranks->list.count - most - 1] : 0;
}

static inline struct stack_frame stack_frame_at(const struct keyset *frames, uint32_t number)
{
	struct stack_frame frame;

	memcpy(&frame, keyset_key(frames, number, STACK_FRAME_WORDS), sizeof(frame));
	return frame;
}

static inline struct stack_node stack_node_at(const struct keyset *nodes, uint32_t number)
{
	uint64_t key = *keyset_key(nodes, number - 1, 1);

	return (struct stack_node){ (uint32_t)(key >> 32), (uint32_t)key };
}
