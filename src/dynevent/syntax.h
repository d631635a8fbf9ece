/*
 * The little languages of `probe`: probe points with their arguments, ranges of lines, and filters.
 * Results live in the caller's arena. There is no state, so any thread may parse.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "dwarf/source_point.h"

/* The kernel's limits. */
enum { DYNEVENT_LONGEST_NAME = 63, DYNEVENT_MOST_ARGUMENTS = 128 };

/* One of "->member", ".member" and "[index]". */
struct access_step {
	enum { ACCESS_ARROW, ACCESS_DOT, ACCESS_INDEX } kind;
	const char *member;
	int64_t index;
};

struct fetch_request {
	const char *text; /* as it was typed */
	const char *name, *type; /* each may be NULL */
	const char *raw; /* in the kernel's own syntax, such as "%ax"; or NULL for a variable */
	const char *variable;
	struct access_step *steps;
	size_t step_count;
	bool in_user_memory;
};

struct dynevent_request {
	const char *group, *event; /* each may be NULL */
	struct source_point point;
	struct fetch_request *arguments;
	size_t argument_count;
};

MUST_USE struct error *dynevent_request_parse(const char *text, struct arena *arena,
					      struct dynevent_request *out);
/* Whether it is "$vars" or "$params". */
bool fetch_request_is_many(const struct fetch_request *request);
bool dynevent_request_names_variables(const struct dynevent_request *request);

struct source_range {
	struct source_point first;
	uint64_t last; /* counted as `first.line` is; UINT64_MAX for no limit */
};

MUST_USE struct error *source_range_parse(const char *text, struct arena *arena,
					  struct source_range *out);

/* A filter is shell patterns joined by "!", "&", "|" and parentheses. */
MUST_USE struct error *name_filter_check(const char *filter);
bool name_filter_passes(const char *filter, const char *name);
