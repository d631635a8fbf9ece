/*
 * A profile with its parts merged and its frames named. Frames that read the same have become one,
 * and inlined calls have frames of their own. A tally's context holds its cells for the keys of the
 * sample, and its code those for the keys of code. It owns its tables unless it `borrows`. The
 * pipeline's thread makes it; after that, any thread may read it.
 */
#pragma once

#include "analysis/profile/cells.h"

/* One frame of a stack. */
struct named_frame {
	uint32_t label; /* the cell that a call graph shows */
	uint32_t code; /* which cells it has for the keys of code */
};

struct named_tally {
	uint32_t context, code;
	uint32_t event : 29, mode : 3; /* an enum cpu_mode, only if the query goes by it */
	uint32_t number; /* for finding its histograms, since tallies get sorted and dropped */
	struct split_stack stack;
	struct weight weight;
};

struct named_profile {
	struct cells cells;
	struct keyset contexts; /* a table's first event, then the cells of the keys not of code */
	struct keyset codes; /* the cells of the keys of code */
	size_t context_words, code_words;
	struct keyset frames; /* see named_frame_at */
	struct keyset nodes; /* as in a profile, but of these frames. No root is cut. */
	VEC(struct named_tally) tallies;
	struct histograms histograms; /* by a tally's number, then by accumulator */
	struct event_totals *totals; /* by event */
	bool borrows; /* all but its contexts, tallies and totals, from another */
	/* If the query keeps them. */
	VEC(struct call) calls; /* the root of cut stacks has no resolved frame */
	struct resolved_frames resolved_frames;
	VEC(struct sample_log) logs;
};

/* Takes the sample logs out of `profile`. Release *out even after an error. */
MUST_USE struct error *profile_name(struct profile *profile, struct pipeline *pipeline,
				    const struct query *query, struct notes *notes,
				    struct named_profile *out);
/* profile_collect, which runs the pipeline, and then profile_name and cells_tell_apart. */
MUST_USE struct error *named_profile_make(struct pipeline *pipeline, const struct query *query,
					  struct notes *notes, struct named_profile *out);
void named_profile_release(struct named_profile *named);

/* The first event of the table that shows this one. */
uint32_t query_table_of(const struct query *query, const struct recording *recording,
			uint32_t event);

static inline struct named_frame named_frame_at(const struct named_profile *named, uint32_t number)
{
	uint64_t key = *keyset_key(&named->frames, number, 1);

	return (struct named_frame){ (uint32_t)(key >> 32), (uint32_t)key };
}

/* The leaf frame of a stack that is not the root, which it replaces by the caller's stack. */
static inline struct named_frame named_pop(const struct named_profile *named, uint32_t *stack)
{
	struct profile_node node = profile_node_at(&named->nodes, *stack);

	*stack = node.caller;
	return named_frame_at(named, node.frame);
}

/* Writes the frames of both halves, leaf first and at most `room` of them. Returns how many. */
static inline size_t named_list_frames(const struct named_profile *named, struct split_stack stack,
				       struct named_frame *out, size_t room)
{
	size_t count = 0;

	while (stack.inner != STACK_ROOT && count < room)
		out[count++] = named_pop(named, &stack.inner);
	while (stack.outer != STACK_ROOT && count < room)
		out[count++] = named_pop(named, &stack.outer);
	return count;
}
