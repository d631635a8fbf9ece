/*
 * `mem report -D`: a line for each sampled access. Workers spell slices side by side and write them
 * in turn. Call it from the thread that owns the pipeline.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

struct access_listing {
	const char *separator; /* NULL for spaces and padding */
	uint64_t operations; /* if not 0: only accesses with one of these DATA_SOURCE_* bits */
	bool physical, page_size;
};

/* Runs the pipeline, whose stream is `ordered`. */
MUST_USE struct error *view_access_listing(struct pipeline *pipeline,
					   const struct access_listing *listing, int fd);
