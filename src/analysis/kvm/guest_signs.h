/*
 * Whether any guest ran during a recording. It opens and frees a pipeline of its own, so any thread
 * may call it.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

/* Reads up to the first sample in a guest or, with `exits`, up to the first exit from one. */
MUST_USE struct error *recording_shows_guest(const char *path, bool exits, bool *out);
