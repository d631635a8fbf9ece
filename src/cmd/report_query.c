/* Completes a report's options with the defaults that suit the recording. */
#include "cmd/report_request.h"

static bool has_branches(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (event->attr.sample_type & SAMPLE_BRANCH_STACK &&
		    !(event->attr.branch_sample_type & BRANCH_CALL_STACK))
			return true;
	return false;
}

static bool has_only_tracepoints(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (event->attr.type != EVENT_TYPE_TRACEPOINT && !attr_is_dummy(&event->attr))
			return false;
	return recording_samples_have(recording, SAMPLE_RAW) &&
	       recording_has(recording, FEATURE_TRACING_DATA);
}

static struct error *lacks(const struct recording *recording, const char *what, const char *cure)
{
	return error_explain(error_new(ERROR_UNSUPPORTED, "%s holds no %s", recording->path, what),
			     "%s", cure);
}

static struct error *choose_measure(const struct report_request *request,
				    const struct recording *recording, enum measure *out)
{
	if (request->memory && request->branches == CHOICE_YES)
		return error_new(ERROR_USAGE, "-b and --mem-mode cannot be combined");
	if (request->memory && !recording_samples_have(recording, SAMPLE_ADDR))
		return lacks(
			recording, "memory accesses",
			"Record with 'tacho mem record'. Without such hardware, 'tacho record -e page-faults -d' gives data addresses.");
	if (request->branches == CHOICE_YES &&
	    !recording_samples_have(recording, SAMPLE_BRANCH_STACK))
		return lacks(recording, "branch records", "Record with -b.");
	if (request->memory)
		*out = MEASURE_WEIGHT;
	else if (request->branches == CHOICE_YES ||
		 (request->branches == CHOICE_DEFAULT && has_branches(recording)))
		*out = MEASURE_BRANCHES;
	return NULL;
}

static const char *default_keys(const struct report_request *request, enum measure measure,
				const struct recording *recording)
{
	if (measure == MEASURE_BRANCHES)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (measure == MEASURE_PERIOD && recording->waits_lack_stacks)
		return "pid,dso,symbol";
	if (measure == MEASURE_PERIOD)
		return has_only_tracepoints(recording) ? "trace" : request->usual_keys ?: "comm,dso,symbol";
	if (!recording_samples_have(recording, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT) ||
	    !recording_samples_have(recording, SAMPLE_DATA_SRC))
		return "symbol,dso,symbol_daddr,dso_daddr";
	return "local_weight,mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat,local_p_stage_cyc";
}

static struct error *choose_keys(const struct report_request *request,
				 const struct recording *recording, struct notes *notes,
				 struct query *query)
{
	const char *sort = request->sort;

	if (!sort || *sort == '+')
		TRY(sort_keys_parse(&query->keys, default_keys(request, query->measure, recording),
				    recording, notes));
	if (sort)
		TRY(sort_keys_parse(&query->keys, sort + (*sort == '+'), recording, notes));
	for (size_t i = 0; i < query->keys.count; i++)
		if (key_is_of_branch(&query->keys.of[i]) && query->measure != MEASURE_BRANCHES)
			return error_explain(error_new(ERROR_USAGE,
						       "the sort key %s is about branches",
						       query->keys.of[i].name),
					     "Record with -b, and report with -b.");
	return NULL;
}

static struct error *choose_graph(const struct report_request *request,
				  const struct recording *recording, struct query *query)
{
	const struct graph_request *graph = &request->graph;
	bool has_stacks = recording_samples_have(recording, SAMPLE_CALLCHAIN);

	query->graph = graph->query;
	if (!has_stacks && graph->asked && graph->query.form != GRAPH_NONE)
		return lacks(recording, "call chains", "Record with -g, or leave -g out here.");
	if (query->measure == MEASURE_BRANCHES && graph->asked && graph->query.form != GRAPH_NONE)
		return error_explain(error_new(ERROR_USAGE, "rows of branches have no call graphs"),
				     "Add --no-branch-stack to see the samples and their stacks.");
	if (!has_stacks || query->measure == MEASURE_BRANCHES)
		query->graph.form = GRAPH_NONE;
	query->children = request->children && has_stacks && !request->hierarchy &&
			  query->measure == MEASURE_PERIOD;
	if (!graph->order_given)
		query->graph.callers_first = query->children;
	return NULL;
}

struct error *report_request_query(const struct report_request *request,
				   const struct recording *recording, struct notes *notes,
				   struct query *out)
{
	*out = (struct query){
		.hierarchy = request->hierarchy,
		.relative = request->relative,
		.percent_limit = request->percent_limit,
		.join_groups = request->group != CHOICE_NO && !request->json && !request->memory,
		.join_all = request->group == CHOICE_YES &&
			    !recording_has(recording, FEATURE_GROUP_DESC),
	};
	TRY(choose_measure(request, recording, &out->measure));
	TRY(choose_keys(request, recording, notes, out));
	return choose_graph(request, recording, out);
}
