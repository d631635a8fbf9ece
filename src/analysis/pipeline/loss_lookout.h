/*
 * Whether a file tells of any loss, found by a walk over its records' headers, on a thread of the
 * lookout's own. What is wrong with the file is left for the pipeline to say. Any one thread may
 * finish a lookout, which frees it.
 */
#pragma once

#include "base/error.h"

struct loss_lookout;

/* It begins after `skipped` bytes of records. `path` outlives it. NULL without memory. */
struct loss_lookout *loss_lookout_start(const char *path, size_t skipped);
/* Waits for the answer. */
MUST_USE struct error *loss_lookout_finish(struct loss_lookout *lookout, bool *found);
