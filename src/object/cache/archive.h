/*
 * Packs objects of the build-id cache, so that tar can unpack them into another cache. It keeps no
 * state, and the descriptor stays the caller's.
 */
#pragma once

#include "abi/build_id.h"
#include "base/error.h"

/* Writes a .tar.bz2 to `fd`, by running tar. The cache must have all of the ids. */
MUST_USE struct error *cache_archive(const char *root, const struct build_id *ids, size_t count,
				     int fd);
