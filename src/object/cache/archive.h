/*
 * Packs objects of the build-id cache, and unpacks them into another, by running tar. A bundle is
 * perf's: a .tar.bz2 of a recording and such an archive. No state is kept, and descriptors stay the
 * caller's.
 */
#pragma once

#include "abi/build_id.h"
#include "base/error.h"

#define BUNDLED_RECORDING "perf.data"

struct archive_contents {
	const struct build_id *ids; /* the cache must have them all */
	size_t count;
	const char *recording; /* if not NULL, it makes a bundle */
};

/* Writes a .tar.bz2 to `fd`. */
MUST_USE struct error *cache_archive(const char *root, struct archive_contents contents, int fd);

struct unpacked {
	size_t objects;
	bool has_recording; /* it is now in the current folder */
};

/*
 * The archive is untrusted: only objects that lie inside it are taken, and a bundle's recording.
 * Nothing is replaced.
 */
MUST_USE struct error *cache_unpack(const char *root, const char *path, struct unpacked *out);
