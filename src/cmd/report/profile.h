/*
 * What `report`, `top` and `annotate` have in common: the samples to read, the rows to make of
 * them, and how to show those. The command owns the request, which must outlive the pipeline, the
 * query and the browser that are made from it. It belongs to the main thread.
 */
#pragma once

#include "analysis/annotate/annotator.h"
#include "analysis/report/plan.h"
#include "cmd/common/input.h"
#include "view/annotate/annotate.h"
#include "view/report/style.h"

enum { PERCENT_OF_EVENT = 1, PERCENT_BY_SAMPLES = 2 };

struct profile_request {
	struct pipeline_options input;
	struct query_request query;
	struct report_style style;
	struct annotator annotator;
	struct annotate_style code_style;
	unsigned percent_type; /* profile_choose_view puts it into that */
	enum color_choice color;
	bool stdio, tui;
};

/* Groups for that struct: which rows there are; and text or the browser, with its annotator. */
extern const struct option profile_row_options[], profile_view_options[];
/* And: the columns of a table; and the figures and bytes beside annotated code. */
extern const struct option profile_column_options[], profile_code_options[];

struct profile_request profile_request_default(void);
void profile_request_release(struct profile_request *request);
/* The words of report's -g, into a struct profile_request. */
MUST_USE struct error *profile_parse_graph(void *settings, const char *list);
