/*
 * The source text of a function or file that is probed. Results live in the subject's arena, and on
 * its thread.
 */
#pragma once

#include "dynevent/subject.h"
#include "object/source/files.h"

/* A zeroed one can be opened or released. */
struct probed_source {
	struct source_extent extent;
	struct source_files files;
	struct source_request request;
};

/* Of the point's function, or else of its file. */
MUST_USE struct error *probed_source_open(struct subject *subject, const struct source_point *point,
					  struct probed_source *out);
/* Lines count from the file's first. *text is untrusted, and NULL past the end. */
MUST_USE struct error *probed_source_line(struct probed_source *source, uint32_t line,
					  const char **text);
bool probed_source_has_code(const struct probed_source *source, uint32_t line);
void probed_source_release(struct probed_source *source);

struct source_points {
	VEC(struct source_point) all;
};

DEFINE_RELEASE(source_points, vec, all)

/* A point for each line that has code and matches the point's pattern; without one, the point. */
MUST_USE struct error *source_points_expand(struct subject *subject,
					    const struct source_point *point,
					    struct source_points *out);
