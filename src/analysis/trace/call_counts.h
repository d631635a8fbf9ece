/*
 * How often each system call was entered. Unlike the tracer, it needs no returns. The caller owns
 * the counts, and reads them on the thread that opened the pipeline.
 */
#pragma once

#include "analysis/pipeline/ordered_events.h"

#define CALL_COUNTS_EVENT "raw_syscalls:sys_enter"

struct call_count {
	const char *name;
	uint64_t count;
};

/* Zeroed, it is empty. */
struct call_counts {
	MAP(struct call_count) rows; /* the most frequent first */
	struct arena names;
};

/* Runs the pipeline, whose options have been through ordered_events_prepare. */
MUST_USE struct error *call_counts_read(struct pipeline *pipeline, struct call_counts *out);
void call_counts_release(struct call_counts *counts);
