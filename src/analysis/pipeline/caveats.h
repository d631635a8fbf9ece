/*
 * What a reader of any result should know about the recording behind it. These keep no state; call
 * them once the pipeline has run, on the thread that owns the notes.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

/* Once all names have been asked for: losses, damage, cut stacks, missing files. */
void explain_caveats(const struct pipeline *pipeline, struct notes *notes);
/* For a run in which no sample was selected. */
void explain_emptiness(const struct pipeline *pipeline, struct notes *notes);
