/*
 * The last step towards lanes: those of the calls that `record --calls` has timed. It keeps no
 * state, and is for the pipeline's thread.
 */
#pragma once

#include "analysis/export/lanes.h"

/* Appends them to the finished lanes of the threads. A recording without such calls adds none. */
MUST_USE struct error *lane_calls_add(const struct pipeline *pipeline, struct notes *notes,
				      struct lanes *lanes);
