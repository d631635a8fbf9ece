/* A place in a program as a user names it. It borrows its texts. */
#pragma once

#include "base/macros.h"

/*
 * FUNCTION[@FILE][:LINE|+OFFSET|%return|;PATTERN], FILE:LINE or FILE;PATTERN. A function's lines
 * count from its first.
 */
struct source_point {
	const char *function, *file; /* one may be NULL */
	const char *pattern; /* of source lines, or NULL: see source_points_expand */
	uint64_t line, offset;
	bool is_return;
};
