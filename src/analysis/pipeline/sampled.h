/*
 * Every address that a recording's samples point to: what its names must cover. The holder releases
 * the list, whose DSOs are the pipeline's. Collect on the thread that opened the pipeline.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "resolve/stored/section.h"

struct sampled {
	VEC(struct sampled_address) addresses; /* distinct, by DSO number and offset */
	uint64_t first_time, last_time;
};

/*
 * Runs the pipeline over leaves, stacks, branches and data addresses. With `for_names` the offsets
 * are those that names_section_write wants; without, no symbol is read.
 */
MUST_USE struct error *sampled_collect(struct pipeline *pipeline, bool for_names,
				       struct sampled *out);
DEFINE_RELEASE(sampled, vec, addresses)
