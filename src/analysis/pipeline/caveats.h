/*
 * What a reader of any result should know about the recording behind it. These keep no state; call
 * them once the pipeline has run, on the thread that owns the notes.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

/* Once all names have been asked for: losses, damage, cut stacks, missing files. */
void explain_caveats(const struct pipeline *pipeline, struct notes *notes);
/* Fails, with the times that it has, if the filter's all lie outside the recording. */
MUST_USE struct error *check_times(const struct pipeline *pipeline, const struct filter *filter);
/* The same as a note. explain_caveats gives it for the pipeline's own filter. */
void explain_times(const struct pipeline *pipeline, const struct filter *filter,
		   struct notes *notes);
/* For a run in which no sample was selected. */
void explain_emptiness(const struct pipeline *pipeline, struct notes *notes);
