/*
 * Sets of numbers as Linux and perf spell them: "0-3,8". A set owns its memory until
 * ranges_release, and a zeroed one is empty. Many threads may read a set that none changes.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct range {
	uint32_t first, last;
};

struct ranges {
	VEC(struct range) spans; /* rising, and apart from each other */
};

/* Adds the numbers in `text`, none of which may be above `highest`. Blank text adds none. */
MUST_USE struct error *ranges_parse(struct ranges *set, const char *text, uint32_t highest);
MUST_USE bool ranges_add(struct ranges *set, uint32_t first, uint32_t last);
bool ranges_contain(const struct ranges *set, uint32_t number);
DEFINE_RELEASE(ranges, vec, spans)
