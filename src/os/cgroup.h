/*
 * Control groups, as perf_event_open wants them named: by a descriptor of their folder, which the
 * caller closes. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "os/system.h"

/* Opens the cgroup `name`, a path below the hierarchy that governs events. */
MUST_USE struct error *cgroup_open(const struct system *system, const char *name, int *fd);
/* A number that changes if the cgroup is removed and made again; 0 if there is none. */
uint64_t cgroup_incarnation(const struct system *system, const char *name);
