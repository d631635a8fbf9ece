/* The boxes of a flame graph that are wide enough to be seen. */
#pragma once

#include "view/export/model.h"

struct flame_box {
	const char *name, *dso;
	enum code_kind kind; /* CODE_KINDS for the root and for commands */
	bool inlined;
	uint32_t depth;
	uint64_t left; /* the period of all that lies before it */
	struct weight weight, base;
	size_t first, end; /* its stacks, in the order of the picture */
};

struct flame_boxes {
	VEC(struct flame_box) list; /* level by level, from the root */
};

/* Leaves out what has less than `least_share` of the whole. */
MUST_USE struct error *flame_boxes_make(const struct export_model *model, bool inverted,
					double least_share, struct flame_boxes *out);

static inline void flame_boxes_release(struct flame_boxes *boxes)
{
	vec_release(&boxes->list);
}
