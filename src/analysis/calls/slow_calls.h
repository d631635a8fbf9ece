/* Which calls are slow, by --slower-than. These keep no state, and run on the pipeline's thread. */
#pragma once

#include "analysis/calls/timed_calls.h"

/* Reads "[NAME=]TIME" or "[NAME=]pNN" but for the time, which *time is left to point at. */
MUST_USE struct error *slowness_parse(struct slowness *slowness, const char *text,
				      const char **time);

/* Keeps only the slow calls, and notes how many of how many they are. */
MUST_USE struct error *slow_calls_keep(struct timed_calls *calls, const struct slowness *slowness,
				       struct notes *notes);
/* Before the run: fills in the calls of `filter`, the pipeline's own, by its slowness. */
MUST_USE struct error *slow_calls_select(const struct pipeline *pipeline, struct filter *filter,
					 struct notes *notes);
