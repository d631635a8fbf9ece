/*
 * How timed samples read: the frames that stand for their categories, and what a reader should know
 * about waits. These keep no state, and are for the thread that runs the pipeline.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/buffer.h"

/* A timed sample's innermost frame is made up. It lies where no kernel has code. */
static inline uint64_t category_frame_address(enum time_category category)
{
	return category;
}

/* Two more: where a wait's stack goes on in its waker's, and the root of that if it is cut. */
enum { WAKEUP_FRAME_ADDRESS = TIME_CATEGORIES, CUT_WAKER_FRAME_ADDRESS };

/* Gives those frames their names, such as "[blocked]". */
MUST_USE struct error *name_category_frames(struct tracker *tracker);

/* Fails unless the recording is being read with waits. `option` asked for them. */
MUST_USE struct error *need_waits(const struct recording *recording, const char *option);

/* Once the pipeline has run: "1.000 s on the CPU, 2.000 s blocked, 0.001 s preempted". */
void describe_spent_time(const struct pipeline *pipeline, struct buffer *out);
void explain_waits(const struct pipeline *pipeline, struct notes *notes);

/* The recorder says this too. */
#define WAITS_PER_THREAD_NOTE                                                                    \
	"waits are given for each thread, without stacks\n"                                      \
	"A thread leaves the CPU inside the kernel, where this recording may take no samples.\n" \
	"Record as root, or set kernel.perf_event_paranoid to 1, and leave the kernel in."
