/*
 * Adds to, removes from and lists the build-id cache, whose layout layout.h describes. A listing
 * owns its paths; a zeroed one is empty. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "abi/build_id.h"
#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

struct cache_item {
	const char *path; /* the object's: absolute, or such as "[vdso]" */
	struct build_id id;
	const char *file; /* CACHED_ELF or one of its kin */
	struct bytes contents;
	const char *source; /* the file that has those contents, if not `path` */
};

/*
 * Keeps a copy, unless the cache has one and `replace` is false. It is never a hard link, which
 * would change with the original. A copy appears whole or not at all, and only its owner may
 * read it unless all may read the original.
 */
MUST_USE struct error *cache_add(const char *root, const struct cache_item *item, bool replace);
/* Makes the folders above `path`, which starts with `root`, following no link below that. */
MUST_USE struct error *cache_make_folders(const char *root, const char *path);
/* Follows no link that lies in the cache. ERROR_NOT_FOUND if the cache has no such id. */
MUST_USE struct error *cache_remove(const char *root, const struct build_id *id);

struct cache_entry {
	struct build_id id;
	const char *path; /* the object's */
};

struct cache_listing {
	VEC(struct cache_entry) entries; /* by id */
	struct arena arena;
};

/* A cache that does not exist is empty. */
MUST_USE struct error *cache_list(const char *root, struct cache_listing *out);
void cache_listing_release(struct cache_listing *listing);

/* The object's folder relative to the root, such as "usr/bin/ls/BUILDID"; malloc'd, or NULL. */
char *cache_folder_of(const char *root, const struct build_id *id);
