/* Whether any guest ran during a recording. */
#pragma once

#include "analysis/pipeline/pipeline.h"

/* Reads up to the first sample in a guest or, with `exits`, up to the first exit from one. */
MUST_USE struct error *recording_shows_guest(const char *path, bool exits, bool *out);
