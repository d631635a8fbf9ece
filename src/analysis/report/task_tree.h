/*
 * A recording's threads, each under the one that started it, and what the processes had mapped
 * last. The caller owns a zeroed one, and makes it on the pipeline's thread.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "perfdata/sideband.h"

/* A fork shares its parent's list. */
struct listed_map {
	struct mmap_record record;
	const struct listed_map *earlier;
};

/* Tasks are known by their places. The first is the idle task, so 0 can mean none. */
struct listed_task {
	struct task_id id;
	int32_t parent_tid; /* -1 if its start was not recorded */
	const char *comm; /* untrusted; NULL if it was never named */
	const struct listed_map *maps; /* of a process's first thread; the newest first */
	uint32_t parent, first_child, last_child, next_sibling;
	bool was_born;
};

struct task_tree {
	bool keeps_maps;
	VEC(struct listed_task) tasks;
	MAP(uint32_t) place_of_tid; /* its latest holder */
	struct arena arena;
};

/* Runs the pipeline. All tasks descend from the first. */
MUST_USE struct error *task_tree_read(struct task_tree *tree, struct pipeline *pipeline);
void task_tree_release(struct task_tree *tree);
