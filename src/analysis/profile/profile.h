/*
 * A recording's samples, summed into tallies by everything that a query tells apart, and not yet
 * named. Each worker fills a part of its own, so nothing is shared or locked per sample. The
 * profile owns its parts, which point to DSOs and threads' names that the pipeline owns.
 */
#pragma once

#include "analysis/profile/event_stats.h"
#include "analysis/profile/query.h"
#include "analysis/profile/sample_log.h"

struct weight {
	uint64_t period, samples;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

struct frame {
	struct dso_offset location;
	enum cpu_mode mode;
	bool is_return;
};

enum { FRAME_WORDS = 3, TALLY_WORDS = 2 };

static inline struct frame frame_of_key(const uint64_t *key)
{
	return (struct frame){ .location = { pointer_from_key(key[0]), key[1] },
			       .mode = key[2] & MISC_MODE_MASK,
			       .is_return = key[2] > MISC_MODE_MASK };
}

/* A stack is its leaf's node. The first numbers have no frames: a whole or a cut root. */
enum { STACK_ROOT, STACK_CUT_ROOT, FIRST_NODE };

/*
 * The same few kernel stacks stand on very many user stacks. Kept apart, each is stored once, which
 * makes a build's profile several times smaller.
 */
struct split_stack {
	uint32_t outer, inner; /* the inner is the kernel's */
};

static inline uint64_t pack_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

struct event_totals {
	struct weight all, selected;
	uint64_t second_all, second_selected; /* with two measures; summing rows gives the latter */
	struct event_stats stats; /* of all */
	uint64_t without_operation; /* samples that were excluded for not saying theirs */
};

struct profile_part {
	struct keyset frames;
	struct keyset nodes; /* the caller's node and a frame; see profile_node_at */
	/* The event, then one word per key that is not of code: its value, or a frame. */
	struct keyset contexts;
	size_t context_words;
	struct keyset tallies; /* see profile_tally */
	VEC(struct weight) weights; /* beside the tallies */
	struct histograms histograms; /* by tally, then by accumulator */
	struct sample_log log; /* if the query keeps times */
	struct textset key_texts; /* the values of keys that are texts */
	struct event_totals *totals; /* by event */
};

struct profile {
	struct profile_part *parts;
	unsigned part_count;
};

/* A stack is a frame, called from a shorter stack. */
struct profile_node {
	uint32_t caller, frame;
};

/* `stack` is no root. `nodes` are a part's or a named profile's. */
static inline struct profile_node profile_node_at(const struct keyset *nodes, uint32_t stack)
{
	uint64_t key = *keyset_key(nodes, stack - FIRST_NODE, 1);

	return (struct profile_node){ (uint32_t)(key >> 32), (uint32_t)key };
}

static inline struct frame profile_frame(const struct profile_part *part, uint32_t number)
{
	return frame_of_key(keyset_key(&part->frames, number, FRAME_WORDS));
}

/* The samples of one part that agree in context, sampled frame and stack. */
struct profile_tally {
	uint32_t event, context, frame;
	struct split_stack stack;
	struct weight weight;
};

static inline struct profile_tally profile_tally(const struct profile_part *part, uint32_t number)
{
	const uint64_t *key = keyset_key(&part->tallies, number, TALLY_WORDS);
	uint32_t context = (uint32_t)(key[0] >> 32);

	return (struct profile_tally){
		.event = (uint32_t)*keyset_key(&part->contexts, context, part->context_words),
		.context = context,
		.frame = (uint32_t)key[0],
		.stack = { (uint32_t)(key[1] >> 32), (uint32_t)key[1] },
		.weight = part->weights.items[number],
	};
}

/* Runs the pipeline. Release *out even after an error. */
MUST_USE struct error *profile_collect(struct pipeline *pipeline, const struct query *query,
				       struct profile *out);
void profile_release(struct profile *profile);
