/* From a command line's recording to an export model, for `flame` and `export`. */
#pragma once

#include "cmd/common/input.h"
#include "view/export/model.h"

struct export_request {
	struct pipeline_options input;
	const char *event; /* NULL: all, or with `one_event` the first that has samples */
	const char *base_path; /* to compare with; implies `one_event` */
	enum stack_detail detail;
	bool one_event, times;
};

/* An export model with the pipelines that it lives on. Start from a zeroed one. */
struct export_input {
	struct export_model model;
	struct pipeline *pipeline, *base;
	struct pipeline_options base_options;
	struct invocation base_invocation; /* for notes of its own */
};

/* A recording with no sample to show is an error. */
MUST_USE struct error *export_input_read(struct export_input *in, struct export_request *request,
					 struct invocation *invocation);
void export_input_release(struct export_input *in);
