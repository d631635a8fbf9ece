/*
 * Which data mappings are MAP_SHARED, and of what: processes meet in those, at any addresses. It
 * listens to a pipeline, on whose thread it stays. A zeroed one is empty, and owns what it learns.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/textset.h"

struct shared_mapping {
	uint64_t object; /* a number for the file or segment; 0 if the mapping is private */
	uint64_t offset;
};

struct shared_memory {
	MAP(struct shared_mapping) mappings; /* by process and start */
	MAP(int32_t) parents; /* by process */
	struct keyset starts; /* of all that are shared */
	struct keyset objects;
	struct textset paths;
};

/* Before the run. */
void shared_memory_listen(struct shared_memory *memory, struct pipeline *pipeline);
/* What the process has mapped from `start` on, if it is shared; else NULL. */
const struct shared_mapping *shared_memory_find(const struct shared_memory *memory, int32_t pid,
						uint64_t start);
void shared_memory_release(struct shared_memory *memory);
