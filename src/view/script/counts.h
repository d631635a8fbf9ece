/*
 * What script prints for a file of `stat record`: a line for each reading. The caller owns the
 * struct, starts it zeroed and releases it. One thread at a time uses it.
 */
#pragma once

#include "count/replay.h"

struct script_counts {
	struct replay replay;
	struct buffer out;
	bool holds_back; /* the lines stay in `out`; otherwise each round goes to standard output */
	bool any;
	bool is_other_kind; /* of recording: its first round made no sense */
};

/* For stream_options.take_own. It passes over the records of any other recording. */
MUST_USE struct error *script_counts_take(void *context, struct recording *recording,
					  const struct record *record);
void script_counts_release(struct script_counts *counts);
