/* The options of `report`, and the query that they make of a recording. */
#pragma once

#include "cmd/input.h"
#include "view/report_style.h"

enum choice { CHOICE_DEFAULT, CHOICE_YES, CHOICE_NO };

struct graph_request {
	struct graph_query query;
	enum graph_value value;
	uint64_t limit;
	bool asked, order_given;
};

struct report_request {
	struct pipeline_options input;
	struct report_style style;
	struct graph_request graph;
	const char *sort;
	double percent_limit;
	enum choice group, branches;
	enum when color;
	bool children, hierarchy, relative, memory;
	bool loads, stores; /* with `memory`: only these; neither means all */
	bool stdio, json, header, header_only, extended_header, stats, dump;
};

extern const struct option report_request_options[];
extern const char report_not_built[];

struct error *report_parse_percentage(void *relative, const char *text);
struct error *report_parse_separator(void *separator, const char *text);

struct report_request report_request_default(void);
struct error *report_request_query(const struct report_request *request,
				   const struct recording *recording, struct notes *notes,
				   struct query *out);
/* All of the command, after its options have been parsed. */
struct error *report_request_run(struct report_request *request, struct invocation *invocation);

static inline void report_request_release(struct report_request *request)
{
	pipeline_options_release(&request->input);
}
