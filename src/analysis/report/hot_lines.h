/*
 * The few functions with the most of a recording's first event, and the heaviest lines of each. The
 * caller starts the struct zeroed and releases it. It owns its texts, which are untrusted. Make it
 * on the pipeline's thread.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

enum { HOT_FUNCTIONS = 5, HOT_LINES = 3 };

struct line_share {
	const char *place; /* "FILE:LINE" */
	double percent; /* of the whole recording */
};

struct function_lines {
	const char *name, *dso;
	double percent;
	struct line_share lines[HOT_LINES];
	size_t line_count; /* 0 without debug information */
};

struct hot_lines {
	VEC(struct function_lines) functions; /* heaviest first */
	uint64_t samples;
	struct arena arena;
};

MUST_USE struct error *hot_lines_find(struct pipeline *pipeline, struct notes *notes,
				      struct hot_lines *out);
void hot_lines_release(struct hot_lines *hot);
