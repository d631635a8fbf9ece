/*
 * How many samples in Python got no Python frames, and why. It owns nothing, starts as zero, and
 * belongs to one thread at a time.
 */
#pragma once

#include "base/notes.h"

struct python_tally {
	uint64_t samples; /* those with a known interpreter on their stacks */
	uint64_t unread; /* of those */
	uint64_t listed; /* samples that have the frames of -X perf instead */
	uint64_t unknown; /* samples with another interpreter, and none of those */
	uint32_t unknown_version; /* of one such, as in struct python_interpreter */
	bool unknown_is_free_threaded;
};

void python_tally_add(struct python_tally *sum, const struct python_tally *more);
void python_tally_explain(const struct python_tally *tally, struct notes *notes);
