/*
 * What the DSOs of one recording share. dsos_new makes it, and it outlives them all. It changes
 * only in the dsos_* calls, so the threads that ask the DSOs questions may read it without a lock.
 */
#pragma once

#include "base/map.h"
#include "base/notes.h"
#include "base/textset.h"
#include "object/cache/debuginfod.h"
#include "os/system.h"
#include "resolve/common/dso.h"
#include "resolve/common/options.h"

struct dsos {
	struct symbol_options options;
	struct recording_origin origin;
	struct system system;
	bool same_host; /* as far as the recording says */
	char *cache_root;
	char *symfs_folder; /* what options.symfs points to, if the option had a layout after it */
	bool symfs_is_flat; /* its files lie there by their own names, without their folders */
	struct debuginfod *debuginfod;
	struct kernel_lists *kernel;
	struct arena arena;
	struct notes notes;
	VEC(struct dso *) all;

	struct textset paths;
	VEC(struct build_id) path_build_ids; /* by the number of a path */
	MAP(struct dso_lineage) lineages; /* by the words of a dso_key */
	bool shares_known, has_jits;
	uint64_t fork_work;

	/* For live recordings. */
	int64_t began_at;
	size_t copy_budget, descriptor_budget, files_held;
	VEC(struct container_root) roots;
	VEC(struct dso *) watched_jits;
};

/* What the recording's BUILD_ID feature lists for this path. It is empty if nothing is. */
struct build_id dsos_listed_build_id(const struct dsos *dsos, const char *path);
bool changed_after_recording(const struct dsos *dsos, struct timespec change);
bool recorded_since_boot(const struct dsos *dsos);
/* Whether the recorded kernel is the running one, by all but its build-id. */
bool kernel_seems_running(const struct dsos *dsos);
