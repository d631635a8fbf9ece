/*
 * The stream's short way through samples that follow each other in a mapped file. It takes only
 * what needs no decision, and stops at anything else. It keeps no state.
 */
#pragma once

#include "stream/stream.h"

struct sample_run {
	/* Set by the caller. */
	size_t time_offset; /* in a record */
	uint64_t least_time; /* not 0; an earlier sample ends the run */
	/* These go on from where the caller has them. */
	uint64_t newest, first_time, last_time;
	bool shuffled;
};

/*
 * Moves `in`, which is in this machine's byte order, past at most `room` samples that begin in its
 * next `bytes`. Returns how many it has put in `out`.
 */
size_t sample_run_take(struct sample_run *run, struct cursor *in, size_t bytes,
		       struct record_ref *out, size_t room);
