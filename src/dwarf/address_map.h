/*
 * Finds which of many ranges, perhaps overlapping, holds an address. Where they overlap, the
 * highest value wins. A zeroed map is empty. One thread adds the ranges and finishes the map; then
 * any thread may search it, until address_map_release.
 */
#pragma once

#include "base/vec.h"

#define ADDRESS_UNMAPPED UINT32_MAX

struct address_range {
	uint64_t start, end;
	uint32_t value;
};

struct address_map {
	VEC(struct address_range) ranges; /* once finished: rising, and apart */
};

MUST_USE bool address_map_add(struct address_map *map, uint64_t start, uint64_t end,
			      uint32_t value);
/* Without memory, the map is left empty. */
MUST_USE bool address_map_finish(struct address_map *map);
uint32_t address_map_find(const struct address_map *map, uint64_t address);
DEFINE_RELEASE(address_map, vec, ranges)
