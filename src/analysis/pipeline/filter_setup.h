/*
 * Fits the user's filter to a recording, and refuses one that the recording cannot serve. It keeps
 * no state, and is for the thread that opens the pipeline.
 */
#pragma once

#include "analysis/pipeline/on_off.h"
#include "analysis/pipeline/pipeline.h"

/* Begins `on_off` if the filter switches by events. */
MUST_USE struct error *filter_set_up(struct filter *filter, struct pipeline *pipeline,
				     struct on_off *on_off);
