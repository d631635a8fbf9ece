/* Of ranges that were laid over each other, finds those that no longer show anywhere. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct overlap_edge {
	uint64_t surface, position;
	size_t index; /* twice the range's, plus 1 for its end */
};

struct overlap_range {
	bool *shows;
	size_t ranks[2]; /* of its start and end, among the distinct edges */
};

/* A zeroed one is empty. */
struct overlap {
	VEC(struct overlap_range) ranges;
	VEC(struct overlap_edge) edges;
};

/* The topmost comes first. Only ranges on one surface hide each other. */
MUST_USE struct error *overlap_add(struct overlap *overlap, uint64_t surface, uint64_t start,
				   uint64_t end, bool *shows);
/* Sets each range's *shows. */
MUST_USE struct error *overlap_resolve(struct overlap *overlap);
void overlap_release(struct overlap *overlap);
