/*
 * The distinct frames of a whole profile, each symbolised once, by the pool's workers. The result
 * is read-only. The caller releases it, even after an error. Its texts belong to the DSOs, which
 * must outlive it.
 */
#pragma once

#include "analysis/profile/profile.h"
#include "resolve/symbolize.h"

struct resolved_frame {
	struct frame frame;
	/* Outside every symbol it has no name, and a size only if the function's extent is known.
	 */
	struct symbol symbol;
	uint64_t link_address;
	const struct source_frame
		*sources; /* as in struct symbolized; none without debug information */
	size_t source_count;
};

struct resolved_frames {
	VEC(struct resolved_frame) list;
	uint32_t **of_frame; /* for each part of the profile, each frame's index in `list` */
	unsigned part_count;
	struct arena *arenas; /* one per worker */
};

MUST_USE struct error *resolved_frames_make(const struct profile *profile,
					    enum symbolize_depth depth, struct pool *pool,
					    struct resolved_frames *out);
void resolved_frames_release(struct resolved_frames *resolved_frames);
