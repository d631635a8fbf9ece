/*
 * diff's command line, which `kvm diff` takes too. The command owns the request, and uses it on the
 * main thread. diff_request_run is in diff.c.
 */
#pragma once

#include "analysis/diff/gate.h"
#include "cmd/common/input.h"
#include "view/diff/diff.h"

/* Distinct from STATUS_FAILED, so that CI can tell a regression from a fault. */
enum { STATUS_REGRESSION = 2 };

struct diff_file {
	const char *path;
	size_t side; /* while options are parsed: whether it follows --vs */
};

struct diff_request {
	struct pipeline_options input; /* for every file */
	const char *default_paths[2];
	VEC(struct diff_file) files;
	struct comparison_query query;
	struct diff_style style;
	const char *times;
	struct gate gate;
	enum color_choice color;
	bool dump, json;
	unsigned versus; /* how often --vs was given */
};

extern const struct option diff_request_options[];
extern const char diff_not_built[];

struct diff_request diff_request_default(void);
/* All of the command, after its options have been parsed. */
MUST_USE struct error *diff_request_run(struct diff_request *request,
					struct invocation *invocation);
void diff_request_release(struct diff_request *request);
