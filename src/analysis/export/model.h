/*
 * What a picture or an export is made from: the stacks of a recording's chosen events, and of a
 * base recording if two are compared. The caller opens the pipelines:
 *
 *	export_model_init(&model, &request, notes);
 *	pipeline_open(&request.input, notes, &model.pipeline);
 *	if (request.base_path)
 *		pipeline_open(&model.base_options, &model.base_notes, &model.base);
 *	export_model_read(&model, view_overview);
 *
 * The model owns them from then on, and must not move. The request and the notes outlive it. It is
 * made on one thread, and is read-only afterwards.
 */
#pragma once

#include "analysis/export/stack_set.h"
#include "analysis/profile/overview.h"

struct export_request {
	struct pipeline_options input;
	const char *event; /* NULL: all, or with `one_event` the first that has samples */
	const char *base_path; /* to compare with; implies `one_event` */
	enum stack_detail detail;
	bool one_event;
	bool latency; /* weigh by wall-clock time */
	bool times; /* keep the time of each sample */
	bool lines; /* with DETAIL_FUNCTIONS: keep the frames' lines, where debug data is read
		       anyway */
	bool source; /* keep them in any case, and with their text */
	bool command_lines; /* label the lanes with them */
	struct source_files sources; /* the model releases what it reads into them */
	uint64_t most_functions, most_nodes; /* if not 0: beyond these, the smallest are merged */
};

struct export_model {
	struct stack_set set; /* with a base, its event is the first */
	struct buffer overview; /* printable lines */
	struct export_request *request;
	struct pipeline *pipeline;
	struct notes *notes;

	const char *base_path; /* NULL unless two are compared */
	double base_scale; /* the base's periods times this compare with the other's */
	struct pipeline *base;
	struct pipeline_options base_options;
	struct notes base_notes; /* they are added to `notes`, with the base's name */
};

typedef void export_overview_printer(const struct overview *overview, const char *margin,
				     struct buffer *out);

/* Release the model in any case. */
MUST_USE struct error *export_model_init(struct export_model *model, struct export_request *request,
					 struct notes *notes);
/* Runs the pipelines. A recording with no sample to show is an error. */
MUST_USE struct error *export_model_read(struct export_model *model,
					 export_overview_printer *print_overview);
void export_model_release(struct export_model *model);
