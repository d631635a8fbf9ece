/*
 * Finds call chains that broke off: following frame pointers through code that keeps none ends at
 * once, or outside all code. It only reads the profile, once that is complete.
 */
#pragma once

#include "analysis/profile/resolved_frames.h"

/* Adds a note if that happened to many of the profile's stacks. */
MUST_USE struct error *explain_broken_chains(const struct pipeline *pipeline,
					     const struct profile *profile,
					     const struct resolved_frames *resolved_frames,
					     struct notes *notes);
