/*
 * Finds the function that the user named for annotating. It runs on the annotator's thread, and a
 * suggestion points into the annotator or a DSO.
 */
#pragma once

#include "analysis/annotate/annotator.h"
#include "base/text.h"

/* By its readable name, its linkage name, or an address in it. `wanted` keeps the nearest miss. */
bool function_is_wanted(struct annotator *annotator, struct dso *dso, struct symbol symbol,
			struct suggestion *wanted);
MUST_USE struct error *no_such_function(const struct suggestion *wanted);
