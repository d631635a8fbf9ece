/* Of ranges that were laid over each other, finds those that no longer show anywhere. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct cover_edge {
	uint64_t surface, position;
	size_t index; /* twice the range's, plus 1 for its end */
};

struct cover_range {
	bool *shows;
	size_t ranks[2]; /* of its start and end, among the distinct edges */
};

/* A zeroed one is empty. */
struct cover {
	VEC(struct cover_range) ranges;
	VEC(struct cover_edge) edges;
};

/* The topmost comes first. Only ranges on one surface hide each other. */
struct error *cover_add(struct cover *cover, uint64_t surface, uint64_t start, uint64_t end,
			bool *shows);
/* Sets each range's *shows. */
struct error *cover_resolve(struct cover *cover);
void cover_release(struct cover *cover);
