/* The distinct frames of a whole profile, each named once. */
#pragma once

#include "analysis/profile/profile.h"

struct resolved_frame {
	struct frame frame;
	struct symbol symbol; /* its name is NULL outside every symbol */
	uint64_t link_address;
	const struct source_frame *sources; /* innermost first */
	size_t source_count;
};

struct resolved_frames {
	VEC(struct resolved_frame) list;
	uint32_t **of_frame; /* for each part of the profile, the site of each of its frames */
	unsigned part_count;
	struct arena *arenas; /* one per worker */
};

enum symbolize_depth { SYMBOLIZE_DSOS, SYMBOLIZE_FUNCTIONS, SYMBOLIZE_LINES, SYMBOLIZE_CALLS };

MUST_USE struct error *resolved_frames_make(const struct profile *profile,
					    enum symbolize_depth depth, struct pool *pool,
					    struct resolved_frames *out);
void resolved_frames_release(struct resolved_frames *resolved_frames);
