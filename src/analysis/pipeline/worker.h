/*
 * A worker's part of the pipeline: it decodes a stored record, filters it, and hands it to the
 * visitor.
 *
 * The pipeline owns one for each of its pool's threads. During a window only that thread uses it;
 * between windows, only the thread that runs the pipeline.
 */
#pragma once

#include "analysis/pipeline/on_off.h"
#include "analysis/pipeline/process_arguments.h"
#include "analysis/pipeline/recorded_cgroups.h"
#include "analysis/pipeline/wakers.h"
#include "base/map.h"

enum { CACHED_SNAPSHOTS = 16 };

struct cached_snapshot {
	struct thread_snapshot snapshot;
	bool selected;
};

struct pipeline_worker {
	const struct pipeline_options *options;
	const struct recording *recording;
	const struct map_history *maps;
	const struct process_arguments *arguments;
	const struct recorded_cgroups *cgroups;
	const struct on_off *on_off;
	struct cached_snapshot snapshots[CACHED_SNAPSHOTS];
	struct thread_snapshot inside_exec;
	struct stack stack, waker_stack;
	struct waker waker;
	struct wakeup_log wakeups;
	MAP(uint8_t) kernel_roles; /* by DSO and offset; see wakers.c */
	MAP(bool) location_selected; /* by DSO and offset */
	MAP(uint8_t) stack_cuts; /* the same; see stack_cuts.c */
	struct pipeline_counts counts;
	struct sample_ctx ctx;
	bool had_tail; /* ctx.tail is not known to be empty */
	bool reshapes_stacks; /* frames are hidden or cut off */
	bool moves_leaves; /* and that may be the sampled one */
} PER_WORKER;

/* After the map history has changed. */
void worker_forget_snapshots(struct pipeline_worker *worker);
MUST_USE struct error *worker_visit_slice(struct pipeline_worker *worker,
					  const struct visitor *visitor,
					  const struct window *window, size_t first, size_t count);
/* The sample at *index has been visited. Gives the visitor's `traced` what it can of the next. */
MUST_USE struct error *worker_visit_traced(const struct pipeline_worker *worker,
					   const struct visitor *visitor,
					   const struct record_ref *refs, size_t end,
					   size_t *index);
/* Also drops all that it remembers of DSOs: it may go on afterwards. */
void worker_release(struct pipeline_worker *worker);
