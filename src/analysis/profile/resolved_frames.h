/* The distinct frames of a whole profile, each named once. */
#pragma once

#include "analysis/profile/profile.h"

struct site {
	struct frame frame;
	struct symbol symbol; /* its name is NULL outside every symbol */
	uint64_t link_address;
	const struct source_frame *sources; /* innermost first */
	size_t source_count;
};

struct sites {
	VEC(struct site) list;
	uint32_t **of_frame; /* for each part of the profile, the site of each of its frames */
	unsigned part_count;
	struct arena *arenas; /* one per worker */
};

enum naming_depth { NAME_OBJECTS, NAME_SYMBOLS, NAME_LINES, NAME_CALLS };

struct error *sites_make(const struct profile *profile, enum naming_depth depth, struct pool *pool,
			 struct sites *out);
void sites_release(struct sites *sites);
