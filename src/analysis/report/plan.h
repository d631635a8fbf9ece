/*
 * The query planner: completes what a user asked for with the defaults that suit the recording, and
 * refuses what the recording cannot answer. The query borrows the request's texts. The planner
 * keeps no state, and runs before the pipeline does.
 */
#pragma once

#include "analysis/profile/query.h"

struct query_request {
	const char *sort,
		*fields; /* lists with commas, or NULL; a leading + adds to the defaults */
	const char *usual_keys; /* the default for plain samples; NULL for report's */
	const char *parent; /* a pattern for the key `parent`, or NULL */
	uint64_t time_quantum; /* 0 for the default */
	double percent_limit;
	uint64_t least_samples, sorting_event; /* as in struct query */
	struct graph_query graph;
	bool graph_asked, graph_order_given;
	enum choice group, branches;
	struct exclusions excludes;
	bool children, hierarchy, relative, memory, verbose, full_source_paths;
	bool only_with_parent, nanoseconds, raw_trace;
	bool latency; /* weigh by wall-clock time */
	bool two_measures; /* the view can show periods and latencies side by side */
	bool show_samples, show_period, show_modes, show_waits; /* further columns */
};

/* Release *out even after an error. */
MUST_USE struct error *query_plan(const struct query_request *request,
				  const struct pipeline *pipeline, struct notes *notes,
				  struct query *out);
/* Whether any column or call graph has percentages. */
bool query_shows_a_share(const struct query *query);
/* Fails unless the samples have data addresses. */
MUST_USE struct error *need_accesses(const struct recording *recording);
