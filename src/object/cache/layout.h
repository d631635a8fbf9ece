/*
 * The layout of perf's build-id cache, usually ~/.debug. ROOT/PATH/BUILDID/ holds what is kept of
 * one object, and ROOT/.build-id/XX/REST is a relative link to that folder. In very old caches the
 * link leads to the file itself. All results are malloc'd, and NULL without memory. Any thread may
 * call these.
 */
#pragma once

#include "abi/build_id.h"

/* The files in an object's folder. */
#define CACHED_ELF "elf"
#define CACHED_DEBUG "debug"
#define CACHED_KALLSYMS "kallsyms"
#define CACHED_VDSO "vdso"

/* `chosen` if not NULL, else $PERF_BUILDID_DIR, else $HOME/.debug, else ".debug". */
char *build_cache_root(const char *chosen);
/* `path` is the object's, as in "/usr/bin/ls" or "[kernel.kallsyms]". */
char *build_cache_folder(const char *root, const char *path, const struct build_id *id);
/* ROOT/.build-id/XX/REST and then `suffix`, such as "", "/elf" or ".debug". */
char *build_id_path(const char *root, const struct build_id *id, const char *suffix);
