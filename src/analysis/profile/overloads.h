/*
 * The names that overloads share in any of the profiles that are compared. Functions of these names
 * are matched by their signatures. All others are matched by name, so that one which gains a
 * parameter stays the same function. A zeroed set is empty. It owns its names, and is for one
 * thread.
 */
#pragma once

#include "analysis/profile/cells.h"

struct overloads {
	struct textset names; /* stable ones */
};

DEFINE_RELEASE(overloads, textset, names)

/* Takes in one profile, whose namesakes have been told apart. */
MUST_USE struct error *overloads_add(struct overloads *overloads, const struct cells *cells);
/*
 * The signature, if the stable `name` is that of overloads; else NULL. The caller frees it.
 * `linkage_name` may be NULL.
 */
char *overloads_signature(const struct overloads *overloads, const char *name,
			  const char *linkage_name);
