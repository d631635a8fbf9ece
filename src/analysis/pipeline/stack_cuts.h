/*
 * Cuts a worker's stack at functions that the filter names. Under --ignore-callees, the outermost
 * function that matches becomes the leaf. Under --stop-bt, the innermost becomes the root. Each
 * worker remembers by itself which frames match.
 */
#pragma once

#include "analysis/pipeline/worker.h"

static inline bool filter_cuts_stacks(const struct filter *filter)
{
	return filter->ignore_callees || filter->last_frames.texts.count;
}

/* The stack is that of worker->ctx. Sets *has_new_leaf if the sampled instruction was cut off. */
MUST_USE struct error *worker_cut_stack(struct pipeline_worker *worker, size_t max_depth,
					bool *has_new_leaf);
