/*
 * What each resolved frame of a profile reads as: its code, which decides its row, and its named
 * frames for the stacks, one for each inlined call. The thread that names the profile makes these,
 * and releases them when it is done.
 */
#pragma once

#include "analysis/profile/named.h"

struct frame_label {
	uint32_t code; /* unless it is a return address */
	uint32_t first, count; /* in the frame labels's frames, outermost first */
};

struct frame_labels {
	struct frame_label *of_resolved;
	VEC(uint32_t) frames;
	uint32_t cut_frame; /* the root under which cut stacks hang */
	uint32_t no_code; /* the only code, where no key is of code */
};

/* How deeply the query needs its resolved frames named. */
enum symbolize_depth frame_labels_depth(const struct query *query,
					const struct pipeline_options *options);
/* Adds the cells, codes and frames to `named`. */
MUST_USE struct error *frame_labels_make(const struct resolved_frames *resolved_frames,
					 const struct query *query,
					 const struct pipeline_options *options,
					 struct named_profile *named, struct frame_labels *out);
void frame_labels_release(struct frame_labels *labels);
