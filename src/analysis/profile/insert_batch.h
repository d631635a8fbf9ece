/*
 * How one worker's samples get into its part of a profile. The tables outgrow the caches, so
 * frames, stacks and sums wait here, under PENDING numbers, and go in by batches. Each worker has
 * its own batch. When the run ends, the part moves into the profile, which then owns it.
 */
#pragma once

#include "analysis/profile/node_batch.h"

enum { CACHED_FRAMES = 8192 };

struct cached_frame {
	uint64_t address;
	const struct addr_space *space;
	uint32_t tag, frame;
};

struct path_entry {
	uint64_t address;
	uint32_t tag, node;
};

/* The last stack, root first. The next one mostly starts the same way. */
struct cached_path {
	VEC(struct path_entry) entries;
	const struct addr_space *space;
	uint32_t root;
};

struct pending_frame {
	uint64_t key[FRAME_WORDS];
	struct cached_frame *cached; /* or NULL */
	uint32_t number;
};

struct insert_batch_sum {
	uint32_t context, frame;
	struct split_stack stack;
	struct weight weight;
	union {
		uint64_t time;
		uint32_t ticket; /* instead, of a sum from the flat cache */
	};
};

/* Set `query`, and the `totals` and `context_words` of `part`; the rest starts as zeros. */
struct insert_batch {
	const struct query *query;

	struct profile_part part;
	struct cached_frame cache[CACHED_FRAMES];
	struct cached_path user_path, kernel_path;
	VEC(struct pending_frame) frames;
	struct node_batch nodes;
	VEC(struct insert_batch_sum) sums;
	VEC(uint64_t) values; /* by sum, then by accumulator; the caller adds them */
};

/* The numbers from these three are valid until the batch is settled; KEY_NONE means no memory. */
uint32_t insert_batch_frame(struct insert_batch *batch, struct dso_offset location,
			    enum cpu_mode mode);
uint32_t insert_batch_sampled_frame(struct insert_batch *batch, const struct sample_ctx *ctx);
MUST_USE struct error *insert_batch_stack(struct insert_batch *batch, const struct sample_ctx *ctx,
					  const struct stack *stack, struct split_stack *out);
/* Puts more entries, leaf first and looked up in `ctx`, at the inner end of a stack. */
MUST_USE struct error *insert_batch_extend(struct insert_batch *batch, const struct sample_ctx *ctx,
					   const struct stack_entry *entries, size_t count,
					   struct split_stack *stack);

static inline MUST_USE struct error *insert_batch_add(struct insert_batch *batch,
						      struct insert_batch_sum sum)
{
	TRY_ALLOC(sum.frame != KEY_NONE && vec_push(&batch->sums, sum));
	return NULL;
}

/* Makes room for so many more sums, each with a frame of its own. */
MUST_USE struct error *insert_batch_expect(struct insert_batch *batch, size_t sums);
/* Brings the part up to date. */
MUST_USE struct error *insert_batch_settle(struct insert_batch *batch);

static inline MUST_USE struct error *insert_batch_settle_if_full(struct insert_batch *batch)
{
	enum { FULL = 512 };

	return batch->sums.count + batch->nodes.nodes.count >= FULL ? insert_batch_settle(batch)
								    : NULL;
}

/* Leaves the part alone. */
void insert_batch_release(struct insert_batch *batch);
