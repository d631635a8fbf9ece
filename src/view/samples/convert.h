/*
 * A recording as the JSON document of `perf data convert`. Call it from the thread that owns the
 * pipeline; nothing that it allocates outlives it.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

/* Runs the pipeline, which must be ordered. `name` says where to, in an error. */
MUST_USE struct error *view_converted(struct pipeline *pipeline, struct notes *notes, int fd,
				      const char *name, uint64_t *samples);
