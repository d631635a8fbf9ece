/*
 * What `probe` shows of a subject: its functions, lines and variables. Each appends text to the
 * caller's buffer, on the subject's thread.
 */
#pragma once

#include "dynevent/subject.h"

MUST_USE struct error *browse_functions(struct subject *subject, const char *filter, bool demangles,
					struct buffer *out);
/* `source_folder` may be NULL. */
MUST_USE struct error *browse_lines(struct subject *subject, const char *range, struct buffer *out);

struct variable_listing {
	const char *filter;
	bool with_globals;
	bool with_ranges; /* where in the function each has a place; those that have none here too
			   */
};

MUST_USE struct error *browse_variables(struct subject *subject, const char *point,
					const struct variable_listing *listing, struct buffer *out);
