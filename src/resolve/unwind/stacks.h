/*
 * A sample's stack, from its call chain, its branch records or its copy of the user stack. Each
 * thread has a struct stack of its own, which every stack_read overwrites. It remembers DSOs, so
 * release it before any is freed.
 */
#pragma once

#include "base/vec.h"
#include "resolve/dso/dso_offset.h"
#include "resolve/unwind/chains.h"
#include "resolve/unwind/unwind.h"

enum { MAX_UNWOUND_FRAMES = 4096 };

struct stack_entry {
	uint64_t address;
	enum cpu_mode mode;
	bool is_return;
};

/* Set `arch`; the other members start as zero. */
struct stack {
	VEC(struct stack_entry) entries; /* the leaf first */
	enum stack_end end;
	uint64_t cut_by[2]; /* as in struct unwound */

	enum arch arch;
	struct unwinder *unwinder;
	uint64_t *unwound;
	struct chain_cache *chains;
};

struct stack_input {
	const struct event_attr *attr;
	const struct sample *sample;
	const struct sample_tail *tail;
	struct cursor deferred_chain; /* u64 user addresses that came in a later record */
	const struct thread_snapshot *snapshot; /* if NULL, the chain is taken as it is */
	uint32_t branch_depth; /* how many branch records the processor has */
};

static inline bool event_has_stacks(const struct event_attr *attr)
{
	return attr->sample_type & SAMPLE_CALLCHAIN;
}

/* Takes at most `max_depth` frames. */
MUST_USE struct error *stack_read(struct stack *stack, const struct stack_input *input,
				  size_t max_depth);
void stack_release(struct stack *stack);

/*
 * An arm64 leaf's caller is in the link register, and not in the chain. stack_read adds it, but
 * without a snapshot the caller can: these two do not allocate. False if the sample is of no such
 * chain, or lacks the register.
 */
bool stack_chain_top(const struct stack *stack, const struct stack_input *input,
		     struct chain_top *out);
void stack_add_leaf_caller(struct stack *stack, uint64_t address);
