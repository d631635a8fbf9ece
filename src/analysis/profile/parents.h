/*
 * The sort key `parent`: the function on each stack whose name matches a pattern. It is known only
 * once stacks are named, so tallies move to their contexts then. It borrows the query and the named
 * profile, on the thread that is making that.
 */
#pragma once

#include <regex.h>

#include "analysis/profile/named.h"

struct parents {
	const struct query *query;
	struct named_profile *named;
	regex_t pattern;
	bool compiled, found_any;
	size_t word; /* the key's, in a context */
	uint32_t no_match; /* a cell */
	VEC(uint32_t) of_resolved, of_stack; /* cells */
};

/* For a query whose keys have a parent. */
MUST_USE struct error *parents_begin(struct parents *parents, const struct query *query,
				     const struct resolved_frames *resolved_frames,
				     struct named_profile *named);
MUST_USE struct error *parents_enter_part(struct parents *parents, const struct profile_part *part,
					  const uint32_t *resolved_of);
/* Moves a tally to the context with the parent of `stack`, which is one of that part's. */
MUST_USE struct error *parents_assign(struct parents *parents, struct split_stack stack,
				      struct named_tally *tally);
/* Once all tallies are there. Drops those without a parent, if the query says so. */
void parents_finish(struct parents *parents, struct notes *notes);
void parents_release(struct parents *parents);

MUST_USE struct error *parents_check_pattern(const char *pattern);
