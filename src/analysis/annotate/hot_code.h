/*
 * A recording's samples by event, function and address: what there is to annotate. The caller
 * passes a zeroed hot_code and releases it, even after an error. It points into the pipeline's DSOs
 * and the annotator, and is read-only once made.
 */
#pragma once

#include "analysis/annotate/annotation.h"

struct hot_function {
	/* Without a name, it stands for the code in no known function; the DSO may be NULL. */
	struct sampled_function code;
	struct weight weight;
	uint32_t event;
};

/* A source line of a function; or one of its addresses, if the line is unknown. */
struct hot_line {
	struct weight weight;
	const struct hot_function *function;
	uint64_t offset; /* of its heaviest instruction */
	struct source_line source;
};

struct hot_event {
	struct weight total;
	const struct hot_function *functions; /* heaviest first */
	size_t function_count;
	VEC(struct hot_line) hottest;
};

struct hot_code {
	VEC(struct hot_event) events; /* beside the recording's */
	VEC(struct hot_function) functions; /* with those below the limit, which no event lists */
	VEC(struct code_hit) hits;
	struct arena names; /* of the functions that have no symbol */
};

struct hot_query {
	/* Only the functions of this name, mangled or not, or at this address. NULL takes all. */
	const char *symbol;
	double percent_limit; /* of the event's total */
	size_t summary_lines;
};

/* Runs the pipeline. An error says so if nothing is left to annotate. */
MUST_USE struct error *hot_code_find(struct pipeline *pipeline, const struct hot_query *query,
				     struct annotator *annotator, struct notes *notes,
				     struct hot_code *out);
void hot_code_release(struct hot_code *code);
