/*
 * The stacks at which threads waited for locks or released them, with their names. Each worker
 * names a distinct stack once, so equal stacks of one worker have one address.
 *
 * A worker uses only its own store, but any thread may read the stacks. They last until the stores
 * are released, which must be before the pipeline is freed.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

struct lock_frame {
	const char *function; /* untrusted; NULL if unknown */
	const char *object; /* the DSO's short name; NULL where nothing was mapped */
	uint64_t address, offset; /* the offset is in the function, or else in the object */
	bool in_kernel;
};

struct lock_stack {
	size_t count;
	struct lock_frame frames[]; /* the leaf first */
};

/* The user sets `with_inlined`. */
struct lock_stacks {
	bool with_inlined; /* calls that were inlined in user code are frames too */
	bool demangles;
	struct lock_stack_store *of_worker;
	unsigned workers;
};

MUST_USE struct error *lock_stacks_open(struct lock_stacks *stacks,
					const struct pipeline *pipeline);
/* `stack` is that of the sample `ctx`. */
MUST_USE struct error *lock_stacks_add(struct lock_stacks *stacks, const struct sample_ctx *ctx,
				       const struct stack *stack, const struct lock_stack **out);
/* The same for its innermost frames. That the stack goes on beyond them is worth no note. */
MUST_USE struct error *lock_stacks_add_innermost(struct lock_stacks *stacks,
						 const struct sample_ctx *ctx, size_t count,
						 const struct lock_stack **out);
void lock_stacks_release(struct lock_stacks *stacks);

/* As "function+0x1a", and without a name as "object+0x41a" or "0x7f41a". */
void lock_frame_spell(const struct lock_frame *frame, struct buffer *out);
