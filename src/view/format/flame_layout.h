/*
 * Places the boxes of a flame graph, for the SVG picture and for the browser. A layout owns its
 * boxes and refers to nodes by number. It divides the tree, so only the tree's thread may make it.
 */
#pragma once

#include "analysis/report/call_tree.h"

struct flame_box {
	uint32_t node;
	size_t parent; /* among the boxes */
	uint64_t start, end;
};

struct flame_layout {
	uint64_t width; /* of the root, in any unit */
	double too_narrow; /* a box that is no wider is left out, with all below it */
	uint32_t zoom; /* this node and those above it have the whole width */
	VEC(struct flame_box) boxes; /* by depth, then from left to right */
};

/* Replaces the boxes. */
MUST_USE struct error *flame_layout_make(struct flame_layout *layout, struct call_tree *tree);

DEFINE_RELEASE(flame_layout, vec, boxes)
