/*
 * What `probe` shows of a subject: its functions, lines and variables. Each appends text to the
 * caller's buffer, on the subject's thread.
 */
#pragma once

#include "dynevent/subject.h"

MUST_USE struct error *browse_functions(struct subject *subject, const char *filter, bool demangles,
					struct buffer *out);
/* `source_folder` may be NULL. */
MUST_USE struct error *browse_lines(struct subject *subject, const char *range,
				    const char *source_folder, struct buffer *out);
MUST_USE struct error *browse_variables(struct subject *subject, const char *point,
					const char *filter, bool with_globals, struct buffer *out);
