/*
 * What each thread counted, from the records that `record -s` has the kernel write when one ends.
 * The caller owns a zeroed one, which only the pipeline's thread uses.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

struct thread_counts {
	const struct recording *recording;
	MAP(struct task_id) threads; /* in the order of their ends */
	MAP(uint64_t) values; /* by a thread's place among those, and an event */
};

/* Before the pipeline runs, which then fills it. */
void thread_counts_follow(struct thread_counts *counts, struct pipeline *pipeline);
/* Says so if there are none. */
void thread_counts_explain(const struct thread_counts *counts, struct notes *notes);
uint64_t thread_counts_value(const struct thread_counts *counts, size_t thread, size_t event);
void thread_counts_release(struct thread_counts *counts);
