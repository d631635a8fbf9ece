/*
 * Puts what this machine has of an object into the build-id cache. The functions keep no state and
 * no argument, so any thread may call them.
 */
#pragma once

#include "object/elf/file.h"
#include "os/system.h"

/* The file under `path`, and its separate debug file if one is installed. */
MUST_USE struct error *cache_fill_from_file(const char *root, const char *path,
					    const struct elf_file *file, bool replace);
/*
 * The same for what a recording names: a file, the kernel or the vdso. It fails, and says why, if
 * this machine has another build.
 */
MUST_USE struct error *cache_fill(const char *root, const struct system *system, const char *path,
				  const struct build_id *id);
