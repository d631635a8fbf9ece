/*
 * Sums named profiles of one query into one that owns copies of all that its tallies refer to, and
 * of nothing more. So what has faded away takes no memory. It is for one thread at a time.
 */
#pragma once

#include "analysis/profile/named.h"

/* A zeroed one is empty. */
struct merged_profile {
	struct named_profile named;
	struct keyset tally_keys;
};

/*
 * Thins out samples by an eighth. What is owed carries over from one weight to the next, so the
 * numbers stay whole, small weights end, and yet no kind of weight is favoured.
 */
struct decay {
	uint64_t owed; /* in eighths of a sample */
};

struct weight decay_apply(struct decay *decay, struct weight weight);

/* `decays` has one for each event, or is NULL to take all, the event statistics too. */
MUST_USE struct error *profile_merge(struct merged_profile *merged,
				     const struct named_profile *from, const struct query *query,
				     size_t events, struct decay *decays);
void merged_profile_release(struct merged_profile *merged);
