/*
 * The paths of a recording's cgroups, and the cgroup namespace of each thread. The pipeline owns
 * them and changes them only between windows, so workers may look at any time.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "maps/task_values.h"

/* A zeroed one is empty. */
struct recorded_cgroups {
	MAP(const char *) paths; /* by id */
	struct task_values namespaces; /* by tid */
	struct textset texts;
};

/* Takes any change, in time order. */
MUST_USE struct error *recorded_cgroups_follow(struct recorded_cgroups *cgroups,
					       const struct record *record, uint64_t time);
void recorded_cgroups_release(struct recorded_cgroups *cgroups);

/* Both are NULL if the recording does not say. Equal texts have one address. */
const char *sample_ctx_cgroup(const struct sample_ctx *ctx);
/* Its device and inode: "4/0xeffffffb". */
const char *sample_ctx_cgroup_namespace(const struct sample_ctx *ctx);
