/*
 * The first step towards lanes: the threads that a thread log tells of, with their lives and their
 * states. It keeps no state of its own, and is for the pipeline's thread.
 */
#pragma once

#include "analysis/export/lanes.h"

/*
 * Sorts the pipeline's log, and appends a lane for each thread, in no order and without names. One
 * that has not ended has the end UINT64_MAX. lanes->range is that of the samples, and is widened.
 */
MUST_USE struct error *lane_states_follow(struct pipeline *pipeline, struct lanes *lanes);
