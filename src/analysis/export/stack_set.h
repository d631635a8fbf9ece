/*
 * Whole stacks with their weights, for pictures and exports. Everything is numbered in an order
 * that follows from its contents, and every text is printable UTF-8. A zeroed set is empty: add one
 * named profile, or two that are to be compared, then finish it. The set copies what it keeps. One
 * thread builds it; once it is finished, any may read it.
 */
#pragma once

#include "analysis/profile/named.h"
#include "analysis/profile/overloads.h"
#include "object/source/files.h"

/* What tells two frames apart. */
enum stack_detail {
	DETAIL_FUNCTIONS, /* name and DSO, and whether the call was inlined */
	DETAIL_NAMES,
	DETAIL_STABLE_NAMES, /* what stays of a name from one build to the next */
	DETAIL_ADDRESSES,
};

/* The page of `flame` knows these numbers. */
enum code_kind {
	CODE_USER,
	CODE_LIBRARY, /* only where DSOs are told apart */
	CODE_KERNEL,
	CODE_UNNAMED, /* also the root of cut stacks */
	CODE_TIMED, /* from here on, the made-up leaves of time off the CPU, by category */
	CODE_KINDS = CODE_TIMED + TIME_CATEGORIES - TIME_OFF_CPU
};

#define CODE_OF(category) (CODE_TIMED + (category)-TIME_OFF_CPU)
#define CATEGORY_OF(kind) ((enum time_category)((kind)-CODE_TIMED + TIME_OFF_CPU))

/* Texts are given by number, and number 0 is "". */
struct stack_frame {
	uint32_t name; /* without a symbol: "0x9a40 [libc.so.6]", or just "[libc.so.6]" */
	uint32_t dso;
	union {
		uint32_t linkage_name; /* with DETAIL_ADDRESSES */
		uint32_t source_text; /* with DETAIL_FUNCTIONS, if the set has `sources` */
	};
	uint32_t file; /* with DETAIL_FUNCTIONS, without its folder */
	uint16_t kind; /* an enum code_kind */
	uint16_t inline_depth; /* with DETAIL_FUNCTIONS, at most 1 */
	uint32_t line; /* it and the file come from a query that keeps calls */
	/* These come only with DETAIL_ADDRESSES. */
	uint32_t start_line; /* of its function */
	uint32_t binary; /* the DSO's number plus one, or 0 */
	uint64_t
		address; /* as linked, or from the start of kernel code; of a caller, in its call */
};

/* Node 0 is the empty stack. The others follow depth first, with callees in the frames' order. */
struct stack_node {
	uint32_t caller, frame;
};

/* A thread under one of its names. */
struct stack_thread {
	struct task_id task;
	uint32_t name, process_name;
};

struct stack_event {
	const char *name;
	bool is_time; /* periods are nanoseconds */
	bool is_base; /* of the profile that the other is compared with */
	struct event_totals totals;
	uint64_t frequency; /* 0 unless it was sampled so many times a second */
	uint64_t grain; /* as in struct recorded_event */
};

struct stack_row {
	uint32_t event, thread;
	struct split_stack stack; /* the inner part stands on the outer */
	struct weight weight;
};

/*
 * With stream.logs_threads, the stack that ended a sleep has a row too: of the sleeper, below the
 * frame "[wake-up]", and without weight. The logs have it at the time of each such wake-up.
 */
static inline bool stack_row_is_wakeup(const struct stack_row *row)
{
	return !row->weight.samples;
}

struct stack_set {
	enum stack_detail detail;
	struct overloads overloads; /* for stable names: of both profiles, before either is added */
	struct source_files *sources; /* or NULL: where to read the frames' lines; borrowed */
	uint64_t start; /* of the last profile's recording: what --time +0 stands for */
	VEC(const char *) texts; /* in alphabetical order */
	VEC(struct stack_frame) frames;
	VEC(struct stack_node) nodes;
	VEC(struct stack_thread) threads;
	VEC(struct stack_event) events;
	VEC(struct stack_row) rows; /* by event, stack and thread */
	/* Of the last profile, if its query kept times. `named_tally` gives a row, or KEY_NONE. */
	VEC(struct sample_log) logs;

	/* Until it is finished, things are numbered as they came. */
	struct textset known_texts;
	struct keyset known_frames, known_nodes, known_threads;
};

enum {
	STACK_FRAME_WORDS = sizeof(struct stack_frame) / sizeof(uint64_t),
	STACK_THREAD_WORDS = sizeof(struct stack_thread) / sizeof(uint64_t),
};

/* The query whose named profile stack_set_add takes. */
MUST_USE struct error *stack_set_query(enum stack_detail detail, bool keep_times,
				       const struct recording *recording, struct notes *notes,
				       struct query *out);

/* Adds the profile's events with these indexes, and takes over its logs. */
MUST_USE struct error *stack_set_add(struct stack_set *set, struct named_profile *named,
				     const struct pipeline *pipeline, const uint32_t *events,
				     size_t count, bool is_base);

#define MERGED_FUNCTIONS "[small functions]"
#define MERGED_CALLS "[small calls]"

/* Before it is finished: keeps the `most` heaviest functions, and one for the rest of each DSO. */
MUST_USE struct error *stack_set_merge_functions(struct stack_set *set, size_t most,
						 struct notes *notes);
/* After that, if it has more nodes than `most`: light stacks keep only their start and their leaf.
 */
MUST_USE struct error *stack_set_merge_calls(struct stack_set *set, size_t most,
					     struct notes *notes);
MUST_USE struct error *stack_set_finish(struct stack_set *set);
void stack_set_release(struct stack_set *set);

static inline const char *stack_text(const struct stack_set *set, uint32_t text)
{
	return set->texts.items[text];
}

/* A stack's frames, from the leaf to the root. Set `set` and `left`. */
struct stack_walk {
	const struct stack_set *set;
	struct split_stack left;
	uint32_t frame;
};

static inline bool stack_walk_next(struct stack_walk *walk)
{
	uint32_t *node = walk->left.inner ? &walk->left.inner : &walk->left.outer;

	if (!*node)
		return false;
	walk->frame = walk->set->nodes.items[*node].frame;
	*node = walk->set->nodes.items[*node].caller;
	return true;
}

/* Frames, root first. */
struct stack_path {
	VEC(uint32_t) frames;
};

/* Appends the stack's frames. False without memory. */
MUST_USE bool stack_path_add(struct stack_path *path, const struct stack_set *set,
			     struct split_stack stack);

DEFINE_RELEASE(stack_path, vec, frames)

static inline enum code_kind stack_leaf_kind(const struct stack_set *set, struct split_stack stack)
{
	struct stack_walk walk = { .set = set, .left = stack };

	return stack_walk_next(&walk) ? set->frames.items[walk.frame].kind : CODE_UNNAMED;
}
