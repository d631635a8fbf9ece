/*
 * How one worker's samples get into its part of a profile. The tables outgrow the caches, so
 * frames, stacks and sums wait here, under PENDING numbers, and go in by batches.
 */
#pragma once

#include "analysis/profile/node_batch.h"

enum { CACHED_FRAMES = 8192 };

struct cached_frame {
	uint64_t address;
	const struct space *space;
	uint32_t tag, frame;
};

struct path_entry {
	uint64_t address;
	uint32_t tag, node;
};

/* The last stack, root first. The next one mostly starts the same way. */
struct path {
	VEC(struct path_entry) entries;
	const struct space *space;
	uint32_t root;
};

struct pending_frame {
	uint64_t key[FRAME_WORDS];
	struct cached_frame *cached; /* or NULL */
	uint32_t number;
};

struct intake_sum {
	uint32_t context, frame;
	struct split_stack stack;
	struct weight weight;
	union {
		uint64_t time;
		uint32_t ticket; /* instead, of a lone sum */
	};
};

/* Set the first, and zero the rest. */
struct intake {
	bool keeps_times;

	struct profile_part part;
	struct cached_frame cache[CACHED_FRAMES];
	struct path user_path, kernel_path;
	VEC(struct pending_frame) frames;
	struct node_batch nodes;
	VEC(struct intake_sum) sums;
};

/* What these three give lasts until the intake is settled. A frame is KEY_NONE without memory. */
uint32_t intake_place(struct intake *intake, struct place place, enum cpu_mode mode);
uint32_t intake_sampled_frame(struct intake *intake, const struct visit *visit);
struct error *intake_stack(struct intake *intake, const struct visit *visit,
			   const struct stack *stack, struct split_stack *out);

static inline struct error *intake_add(struct intake *intake, struct intake_sum sum)
{
	TRY_ALLOC(sum.frame != KEY_NONE && vec_push(&intake->sums, sum));
	return NULL;
}

/* Makes room for so many more sums, each with a frame of its own. */
struct error *intake_expect(struct intake *intake, size_t sums);
/* Brings the part up to date. */
struct error *intake_settle(struct intake *intake);

static inline struct error *intake_settle_if_full(struct intake *intake)
{
	enum { FULL = 512 };

	return intake->sums.count + intake->nodes.nodes.count >= FULL ? intake_settle(intake)
								      : NULL;
}

/* Leaves the part alone. */
void intake_release(struct intake *intake);
