/* A worker's part of the pipeline: from a stored record to a visit. */
#pragma once

#include "analysis/pipeline/pipeline.h"

enum { CACHED_MOMENTS = 16 };

struct cached_moment {
	struct moment moment;
	bool selected;
};

struct pipeline_worker {
	const struct pipeline_options *options;
	const struct recording *recording;
	const struct timeline *timeline;
	struct cached_moment moments[CACHED_MOMENTS];
	struct moment inside_exec;
	struct stack stack;
	struct keyset filtered_places;
	VEC(bool) place_selected;
	struct pipeline_counts counts;
	struct visit visit;
	bool had_tail; /* visit.tail is not known to be empty */
} __attribute__((aligned(128)));

/* After the timeline has changed. */
void worker_forget_moments(struct pipeline_worker *worker);
struct error *worker_visit_slice(struct pipeline_worker *worker, const struct visitor *visitor,
				 const struct window *window, size_t first, size_t count);
/* Also drops all that it remembers of objects: it may go on afterwards. */
void worker_release(struct pipeline_worker *worker);
