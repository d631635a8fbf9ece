/*
 * --kcore: turns a finished recording into perf's directory form, with the recording as `data` and
 * the kernel's symbols, modules and code in `kcore_dir`. The functions keep no state, so any thread
 * may call them.
 */
#pragma once

#include "base/error.h"
#include "os/system.h"

/* Whether the kernel's code can be read. Ask before recording. */
MUST_USE struct error *kernel_copy_check(const struct system *system);
/* Whether `path` is such a directory already. The recording must then be made as its `data`. */
bool kernel_copy_exists(const char *path);
/* Makes the file at `path` into that directory, or renews the copy there. A failure keeps the
 * recording. */
MUST_USE struct error *kernel_copy_make(const struct system *system, const char *path);
/*
 * Puts such a copy into the build-id cache, where perf looks for it. `*made` is its folder,
 * malloc'd. It stays NULL if one with the same modules at the same addresses is there, unless
 * `always`.
 */
MUST_USE struct error *kernel_copy_cache(const struct system *system, const char *root, bool always,
					 char **made);
