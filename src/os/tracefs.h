/*
 * Finds tracefs, where the kernel describes its tracepoints, wherever it is mounted. The functions
 * keep no state, so any thread may call them.
 */
#pragma once

#include "os/system.h"

/*
 * Finds tracefs. *out is malloc'd, and is a path for system_read and its kin: a tracepoint's format
 * is at OUT/events/SYSTEM/NAME/format. The error says how to mount it, or to be let in.
 */
MUST_USE struct error *tracefs_find(const struct system *system, char **out);
/* The error for a file under `folder` that gave the errno value `code`. */
RETURNS_ERROR struct error *tracefs_unreadable(const char *folder, int code);
