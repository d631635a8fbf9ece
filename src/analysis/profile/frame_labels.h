/* What each site of a profile reads as: its code for the rows, and its steps for the stacks. */
#pragma once

#include "analysis/profile/named.h"

struct frame_label {
	uint32_t code; /* unless it is a return address */
	uint32_t first_step, step_count; /* in the frame labels's steps, outermost first */
};

struct frame_labels {
	struct frame_label *of_resolved;
	VEC(uint32_t) steps;
	uint32_t cut_step; /* the root under which cut stacks hang */
	uint32_t no_code; /* the only code, where no key is of code */
};

/* How deeply the query needs its sites named. */
enum symbolize_depth frame_labels_depth(const struct query *query,
					const struct pipeline_options *options);
/* Adds the cells, codes and steps to `named`. */
MUST_USE struct error *frame_labels_make(const struct resolved_frames *resolved_frames,
					 const struct query *query,
					 const struct pipeline_options *options,
					 struct named_profile *named, struct frame_labels *out);
void frame_labels_release(struct frame_labels *labels);
