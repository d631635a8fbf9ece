/*
 * Control groups, as perf_event_open wants them named: by a descriptor of their folder, which the
 * caller closes. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "os/system.h"

/* Opens the cgroup `name`, a path below the hierarchy that governs events. */
MUST_USE struct error *cgroup_open(const struct system *system, const char *name, int *fd);

struct cgroup_entry {
	uint64_t id; /* as samples have it */
	const char *path; /* as in /proc/PID/cgroup: "/" or "/a/b" */
};

/* It owns the paths. A zeroed one is empty. */
struct cgroup_tree {
	VEC(struct cgroup_entry) all;
	struct arena arena;
};

/* Every cgroup of that hierarchy, each after its parent. */
MUST_USE struct error *cgroup_tree_read(const struct system *system, struct cgroup_tree *out);
void cgroup_tree_release(struct cgroup_tree *cgroups);
/*
 * Appends the names of a list with commas, each once. An item with one of {}[]()|*+?^$ is an
 * extended regular expression, and stands for the cgroups whose paths hold a match.
 */
MUST_USE struct error *cgroups_match(const struct system *system, const char *list,
				     struct listing *out);

/* A number that changes if the cgroup is removed and made again; 0 if there is none. */
uint64_t cgroup_incarnation(const struct system *system, const char *name);
