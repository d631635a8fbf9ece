/* Timed calls as text, separated values or JSON. The functions keep no state. */
#pragma once

#include "analysis/calls/contrast.h"
#include "analysis/calls/timed_calls.h"

struct calls_view {
	const char *separator; /* or NULL */
	bool json, quiet;
	bool lists_each; /* a row for each call, in place of the summary */
	const char *part_of_name; /* of the targets to show; or NULL */
	const struct notes *notes;
};

bool calls_view_shows(const struct calls_view *view, const struct call_target *target);
MUST_USE struct error *view_calls(const struct calls_view *view, const struct timed_calls *calls,
				  int fd);
MUST_USE struct error *view_contrast(const struct calls_view *view, const struct contrast *contrast,
				     int fd);
