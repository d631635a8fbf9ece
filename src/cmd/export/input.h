/* From a command line's recording to an exhibit, for `flame` and `export`. */
#pragma once

#include "cmd/common/input.h"
#include "view/export/model.h"

struct exhibit_request {
	struct pipeline_options input;
	const char *event; /* NULL: all, or with `one_event` the first that has samples */
	const char *base_path; /* to compare with; implies `one_event` */
	enum stack_detail detail;
	bool one_event, times;
};

/* An exhibit with the pipelines that it lives on. Start from a zeroed one. */
struct exhibit_input {
	struct exhibit exhibit;
	struct pipeline *pipeline, *base;
	struct pipeline_options base_options;
	struct invocation base_invocation; /* for notes of its own */
};

/* A recording with no sample to show is an error. */
struct error *exhibit_input_read(struct exhibit_input *in, struct exhibit_request *request,
				 struct invocation *invocation);
void exhibit_input_release(struct exhibit_input *in);
