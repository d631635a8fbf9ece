/*
 * Gives each sample its parallelism: how many of the recorded threads were on a CPU at its time.
 * That comes from the records of switches, which `record --latency` and `--off-cpu` ask for.
 *
 * The stream owns this state, and only the thread that reads its next window uses it.
 */
#pragma once

#include "stream/stream.h"
#include "timing/thread_table.h"

struct parallelism {
	const struct recording *recording; /* NULL while nothing is counted */
	struct thread_table threads;
	VEC(int32_t) running; /* tids */
	uint32_t cpus; /* no more threads than this can run */
	uint64_t longest_silence; /* of a thread that runs, and is being sampled */
	uint64_t newest;
};

/* Whether the recording has what it takes. */
bool parallelism_is_known(const struct recording *recording);

void parallelism_init(struct parallelism *parallelism, const struct recording *recording);
void parallelism_release(struct parallelism *parallelism);

/* Whether records of this type must be among the items. */
static inline bool parallelism_depends_on(uint32_t type)
{
	return type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE || type == RECORD_FORK ||
	       type == RECORD_EXIT || type == RECORD_COMM || type == RECORD_LOST;
}

/*
 * Fills window->parallelism from the items, which are in time order. Without `keeps_records`, it
 * takes out those that are not samples.
 */
MUST_USE struct error *parallelism_count(struct parallelism *parallelism, struct window *window,
					 bool keeps_records);
