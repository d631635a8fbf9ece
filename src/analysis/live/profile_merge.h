/* Sums named profiles of one query into one that owns all it refers to, and nothing more. */
#pragma once

#include "analysis/profile/named.h"

/* A zeroed one is empty. */
struct blend {
	struct named_profile named;
	struct keyset tally_keys;
};

/*
 * Thins out samples by an eighth. What is owed carries over from one weight to the next, so the
 * numbers stay whole, small weights end, and yet no kind of weight is favoured.
 */
struct fading {
	uint64_t owed; /* in eighths of a sample */
};

struct weight fading_apply(struct fading *fading, struct weight weight);

/* `fadings` has one for each event, or is NULL to take all, the census too. */
struct error *blend_add(struct blend *blend, const struct named_profile *from,
			const struct query *query, size_t events, struct fading *fadings);
void blend_release(struct blend *blend);
