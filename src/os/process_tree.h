/*
 * The processes of the machine at one moment, by which to find descendants. The caller owns the
 * tree, and a zeroed one is empty. One thread at a time uses it.
 */
#pragma once

#include "base/map.h"
#include "os/process.h"

struct process_node {
	int32_t pid, parent_pid;
	uint64_t cpu_time; /* in nanoseconds, with that of the children it has waited for */
	uint64_t started; /* tells it from a later process with the same id */
	bool exiting; /* its main thread is */
	char name[16];
	uint32_t first_child, next_sibling; /* indexes plus one */
	bool chosen;
};

struct process_tree {
	MAP(struct process_node) nodes; /* by pid */
};

DEFINE_RELEASE(process_tree, map, nodes)

/* Whether the task is there, and has not begun to exit. */
bool task_runs_on(const struct system *system, int32_t tid);
/* Leaves tacho out, so that neither it nor its commands descend from anything. */
MUST_USE struct error *process_tree_read(const struct system *system, struct process_tree *out);
/* NULL if the tree has no such process. */
struct process_node *process_tree_find(const struct process_tree *tree, int32_t pid);
/* Marks a process and its descendants as chosen. */
void process_tree_choose(struct process_tree *tree, int32_t pid);
