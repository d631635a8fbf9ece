/*
 * When the samples of a finished stack set were taken: summed by slot of time, or one by one. The
 * caller owns and releases the results. The set is only read, so any thread may call these.
 */
#pragma once

#include "analysis/export/stack_set.h"

/* A wait counts from its start. */
struct time_range {
	uint64_t first, last;
};

MUST_USE struct error *time_range_find(const struct stack_set *set, struct time_range *out);

struct slot_sum {
	uint64_t key; /* the row, above SLOT_BITS for the slot */
	struct weight weight;
};

enum { SLOT_BITS = 8, MAX_SLOTS = 1 << SLOT_BITS };

/* The time cut into equal slots. A wait is spread over those that it covers. */
struct time_slots {
	uint64_t start, width; /* the start is a whole number of slots after the set's */
	uint32_t count;
	VEC(struct slot_sum) sums; /* by key; each row has at least one */
};

/* A set without logs gets one slot. */
MUST_USE struct error *time_slots_make(const struct stack_set *set, struct time_slots *out);

DEFINE_RELEASE(time_slots, vec, sums)

struct dated_sample {
	uint64_t key; /* for sorting */
	uint64_t time, period;
	uint32_t row, task; /* the task is the first of the set's threads with this pid and tid */
};

struct dated_samples {
	struct time_range range;
	VEC(struct dated_sample) list; /* by task, then time */
};

/* A long wait comes in pieces, so that any stretch of time holds its share of it. */
MUST_USE struct error *dated_samples_make(const struct stack_set *set, struct dated_samples *out);

DEFINE_RELEASE(dated_samples, vec, list)
