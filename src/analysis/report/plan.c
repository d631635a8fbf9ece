#include "analysis/report/plan.h"

#include "analysis/pipeline/off_cpu.h"
#include "analysis/profile/sample_values.h"
#include "base/text.h"
#include "stream/parallelism.h"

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

static MUST_USE struct error *lacks(const struct recording *recording, const char *what,
				    const char *cure)
{
	return error_new(ERROR_UNSUPPORTED, "%s holds no %s\n%s", recording->path, what, cure);
}

struct error *need_accesses(const struct recording *recording)
{
	if (recording_samples_have(recording, SAMPLE_ADDR))
		return NULL;
	return lacks(
		recording, "memory accesses",
		"Record with 'tacho mem record'. Without such hardware, 'tacho record -e page-faults -d' gives data addresses.");
}

static MUST_USE struct error *choose_measure(const struct query_request *request,
					     const struct recording *recording, enum measure *out)
{
	if (request->memory && request->branches == CHOICE_YES)
		return error_new(ERROR_USAGE, "-b and --mem-mode cannot be combined");
	if (request->memory)
		TRY(need_accesses(recording));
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

static const char *default_keys(const struct query_request *request, enum measure measure,
				const struct recording *recording)
{
	if (measure == MEASURE_BRANCHES)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (measure == MEASURE_PERIOD && recording->waits_lack_stacks)
		return "pid,dso,symbol";
	if (measure == MEASURE_PERIOD)
		return has_only_tracepoints(recording) ? "trace" : request->usual_keys ?: "comm,dso,symbol";
	if (!recording_samples_have(recording, SAMPLE_ANY_WEIGHT) ||
	    !recording_samples_have(recording, SAMPLE_DATA_SRC))
		return "symbol,dso,symbol_daddr,dso_daddr";
	return "local_weight,mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat,local_p_stage_cyc";
}

static bool replaces_defaults(const char *list)
{
	return list && *list != '+';
}

/* What -s and -F name. */
struct named_columns {
	struct report_columns sort, fields;
};

static MUST_USE struct error *parse_list(enum column_list kind, const char *list,
					 const struct recording *recording, struct notes *notes,
					 struct query *query, struct report_columns *out)
{
	if (!list)
		return NULL;
	TRY(columns_parse(out, &query->keys, kind, list + (*list == '+'), recording, notes));
	return out->count ? NULL
			  : error_new(ERROR_USAGE, "%s needs at least one key",
				      kind == LIST_OF_SORT ? "--sort" : "--fields");
}

static MUST_USE struct error *choose_keys(const struct query_request *request,
					  const struct recording *recording, struct notes *notes,
					  struct query *query, struct named_columns *out)
{
	const char *sort = request->sort;

	TRY(parse_list(LIST_OF_FIELDS, request->fields, recording, notes, query, &out->fields));
	if (sort ? *sort == '+' : !replaces_defaults(request->fields))
		TRY(columns_parse(&out->sort, &query->keys, LIST_OF_SORT,
				  default_keys(request, query->measure, recording), recording,
				  notes));
	TRY(parse_list(LIST_OF_SORT, sort, recording, notes, query, &out->sort));
	if (request->parent || request->only_with_parent)
		TRY(columns_parse(&out->sort, &query->keys, LIST_OF_SORT, "parent", recording,
				  notes));
	if (query->hierarchy && !query->keys.count)
		return error_new(ERROR_USAGE, "--hierarchy needs at least one key");
	for (size_t i = 0; i < query->keys.count; i++)
		if (key_is_of_branch(&query->keys.of[i]) && query->measure != MEASURE_BRANCHES)
			return error_new(ERROR_USAGE,
					 "the sort key %s is about branches\n"
					 "Record with -b, and report with -b.",
					 query->keys.of[i].name);
	return NULL;
}

static MUST_USE struct error *check_parent(const struct recording *recording,
					   const struct query *query)
{
	if (query->keys.has_parent && !recording_samples_have(recording, SAMPLE_CALLCHAIN))
		return lacks(recording, "call chains", "To look for parents, record with -g.");
	if (query->keys.has_parent && query->measure != MEASURE_PERIOD)
		return error_explain(
			error_new(ERROR_USAGE, "branches and memory accesses have no parents"),
			"Report with --no-branch-stack, and without --mem-mode.");
	return NULL;
}

static bool has_figure(const struct report_columns *columns, bool (*is)(enum report_figure figure))
{
	for (size_t i = 0; i < columns->count; i++)
		if (!columns->of[i].is_key && is(columns->of[i].number))
			return true;
	return false;
}

static bool names_figure(const struct named_columns *named, bool (*is)(enum report_figure figure))
{
	return has_figure(&named->sort, is) || has_figure(&named->fields, is);
}

/* Then a row for a caller would show what is true only of its callees. */
static bool describes_leaves(const struct named_columns *named, const struct sort_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->of[i].of_leaf || keys->of[i].summed)
			return true;
	return names_figure(named, figure_is_accumulated);
}

static MUST_USE struct error *choose_graph(const struct query_request *request,
					   const struct named_columns *named,
					   const struct recording *recording, struct query *query)
{
	bool asked = request->graph_asked && request->graph.form != GRAPH_NONE;
	bool has_stacks = recording_samples_have(recording, SAMPLE_CALLCHAIN);

	query->graph = request->graph;
	if (!has_stacks && asked)
		return lacks(recording, "call chains", "Record with -g, or leave -g out here.");
	if (query->measure == MEASURE_BRANCHES && asked)
		return error_explain(error_new(ERROR_USAGE, "rows of branches have no call graphs"),
				     "Add --no-branch-stack to see the samples and their stacks.");
	if (!has_stacks || query->measure == MEASURE_BRANCHES)
		query->graph.form = GRAPH_NONE;
	query->children = request->children && has_stacks && !request->hierarchy &&
			  query->measure == MEASURE_PERIOD &&
			  !describes_leaves(named, &query->keys);
	if (!request->graph_order_given)
		query->graph.callers_first = query->children && !query->keys.has_waker;
	return NULL;
}

static struct report_column figure_column(enum report_figure figure)
{
	return (struct report_column){ .number = figure };
}

static void add_all(struct report_columns *to, const struct report_columns *from, bool figures,
		    bool keys)
{
	for (size_t i = 0; i < from->count; i++)
		if (from->of[i].is_key ? keys : figures)
			columns_add(to, from->of[i]);
}

/* Only the command line tells it from one of --switch-events, whose reports get no new column. */
static bool was_recorded_for_latency(const struct recording *recording)
{
	struct cursor in = recording_feature(recording, FEATURE_CMDLINE);

	if (recording->has_timed || !parallelism_is_known(recording))
		return false;
	for (uint32_t left = cursor_u32(&in); left && !in.overrun; left--) {
		const char *word = feature_text(&in);

		if (text_equal(word, "--") || text_equal(word, "--latency"))
			return word[2];
	}
	return false;
}

/* FIGURES if the list has no share. */
static enum report_figure first_share(const struct report_columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		if (!columns->of[i].is_key && figure_is_share(columns->of[i].number))
			return columns->of[i].number;
	return FIGURES;
}

/* The usual shares. Of two, those that the rows are weighed by come first. */
static void add_shares(struct query *query, bool with_second)
{
	static const enum report_figure shares[][2] = {
		{ FIGURE_CHILDREN, FIGURE_LATENCY_CHILDREN }, { FIGURE_SELF, FIGURE_LATENCY }
	};
	bool latency_first = query->measure == MEASURE_LATENCY && query->two_measures;

	for (size_t i = !query->children; i < COUNT_OF(shares); i++) {
		columns_add(&query->columns, figure_column(shares[i][latency_first]));
		if (with_second)
			columns_add(&query->columns, figure_column(shares[i][!latency_first]));
	}
}

static void choose_columns(const struct query_request *request, const struct named_columns *named,
			   struct query *query)
{
	struct report_columns *columns = &query->columns;
	bool exact = replaces_defaults(request->fields), flat = !query->hierarchy;

	if (!exact && (request->latency || !figure_is_latency(first_share(&named->sort))))
		add_shares(query, query->two_measures && (request->latency ||
							  first_share(&named->sort) == FIGURES));
	if (exact)
		add_all(columns, &named->fields, true, flat);
	if (request->show_modes) {
		columns_add(columns, figure_column(FIGURE_KERNEL));
		columns_add(columns, figure_column(FIGURE_USER));
	}
	if (request->show_samples)
		columns_add(columns, figure_column(FIGURE_SAMPLES));
	if (request->show_period)
		columns_add(columns, figure_column(FIGURE_PERIOD));
	for (enum report_figure figure = 0; request->show_waits && figure < FIGURES; figure++)
		if (figure_is_of_waits(figure))
			columns_add(columns, figure_column(figure));
	add_all(columns, &named->fields, true, flat);
	add_all(columns, &named->sort, true, flat);
	add_all(columns, &named->fields, false, true);
	add_all(columns, &named->sort, false, true);
	for (enum report_figure figure = FIGURE_KERNEL; figure < FIGURES; figure++)
		query->by_mode |= columns_have(columns, figure_column(figure));
}

static MUST_USE struct error *time_waits(const struct recording *recording, struct query *query)
{
	TRY(need_waits(recording, "a column of --wait-stats"));
	if (query->measure != MEASURE_PERIOD)
		return error_explain(
			error_new(ERROR_USAGE, "branches and memory accesses have no waits"),
			"Report with --no-branch-stack, and without --mem-mode.");
	query->times_waits = true;
	query->accumulators = wait_accumulators;
	query->accumulator_count = WAIT_ACCUMULATORS;
	return NULL;
}

static struct accumulator accumulator_for(enum report_figure figure, enum measure measure)
{
	if (!figure_is_of_access(figure))
		return weight_accumulators[figure - FIGURE_WEIGHT1];

	struct accumulator of_class =
		measure == MEASURE_WEIGHT ? access_accumulator : period_accumulator;
	of_class.classes = BIT(figure - FIGURE_FIRST_ACCESS);
	return of_class;
}

/* The first weight always has the first accumulator, where a report of accesses expects it. */
static MUST_USE struct error *accumulate_figures(const struct recording *recording,
						 struct query *query)
{
	struct accumulator *list =
		arena_array(&query->keys.arena, FIGURE_KERNEL - FIGURE_WEIGHT1, sizeof(*list));

	TRY_ALLOC(list);
	if (query->accumulator_count ||
	    (query->measure != MEASURE_PERIOD && query->measure != MEASURE_WEIGHT))
		return error_new(
			ERROR_USAGE,
			"columns of weights and accesses do not go with branches, waits or latency\n"
			"Ask for them in a report of their own, with --no-branch-stack.");
	query->accumulators = list;
	for (enum report_figure figure = FIGURE_WEIGHT1; figure_is_accumulated(figure); figure++) {
		bool shown = columns_have(&query->columns, figure_column(figure));
		uint64_t needs = figure_is_of_access(figure) ? SAMPLE_DATA_SRC : SAMPLE_ANY_WEIGHT;

		if (shown && !recording_samples_have(recording, needs))
			return error_new(ERROR_UNSUPPORTED,
					 "the samples of %s do not carry what the column %s shows\n"
					 "Record again with %s.",
					 recording->path, report_figures[figure].name,
					 option_that_records(needs));
		if (!shown && figure != FIGURE_WEIGHT1)
			continue;
		query->accumulator_of[figure] = (uint8_t)query->accumulator_count;
		list[query->accumulator_count++] = accumulator_for(figure, query->measure);
	}
	return NULL;
}

static MUST_USE struct error *choose_latency(const struct query_request *request,
					     const struct named_columns *named,
					     const struct recording *recording, struct query *query)
{
	enum report_figure first = first_share(&named->sort);
	bool asked = request->latency || names_figure(named, figure_is_latency);

	if (first == FIGURES && replaces_defaults(request->fields))
		first = first_share(&named->fields);
	if ((asked || query->keys.has_parallelism) &&
	    (request->show_waits || query->keys.categories ||
	     names_figure(named, figure_is_of_waits)))
		return error_new(
			ERROR_USAGE,
			"waits have no latency or parallelism, which are of time on the CPU\n"
			"Ask for them in a report of their own.");
	if (query->measure != MEASURE_PERIOD)
		return asked ? error_new(
				       ERROR_USAGE,
				       "branches and memory accesses cannot be weighed by wall-clock time\n"
				       "Report with --no-branch-stack, and without --mem-mode.")
			     : NULL;
	if (names_figure(named, figure_is_latency) && !request->two_measures)
		return error_new(ERROR_USAGE, "only 'tacho report' has columns of latency");
	if (request->latency || figure_is_latency(first))
		query->measure = MEASURE_LATENCY;
	query->two_measures =
		request->two_measures && (asked || (was_recorded_for_latency(recording) &&
						    !names_figure(named, figure_is_accumulated)));
	if (query->two_measures) {
		query->accumulators = query->measure == MEASURE_LATENCY ? &period_accumulator
									: &latency_accumulator;
		query->accumulator_count = 1;
	}
	return NULL;
}

/* As in perf, the heaviest row is first unless -s names the overhead, or -F gives all columns. */
static void choose_order(const struct query_request *request, const struct named_columns *named,
			 struct query *query)
{
	if (query->hierarchy ||
	    !(replaces_defaults(request->fields) || has_figure(&named->sort, figure_is_of_waits) ||
	      has_figure(&named->sort, figure_is_latency) ||
	      columns_have(&named->sort, figure_column(FIGURE_SELF)) ||
	      columns_have(&named->sort, figure_column(FIGURE_CHILDREN))))
		return;
	add_all(&query->order, &named->sort, true, true);
	add_all(&query->order, &named->fields, true, true);
}

bool query_shows_a_share(const struct query *query)
{
	for (enum report_figure figure = 0; figure < FIGURES; figure++)
		if (figure_is_share(figure) && columns_have(&query->columns, figure_column(figure)))
			return true;
	return query->graph.form != GRAPH_NONE;
}

struct error *query_plan(const struct query_request *request, const struct pipeline *pipeline,
			 struct notes *notes, struct query *out)
{
	const struct recording *recording = pipeline_recording(pipeline);
	bool only_named = pipeline_options(pipeline)->filter.only_named;
	struct named_columns named = { 0 };

	*out = (struct query){
		.keys = { .time_quantum = request->time_quantum,
			  .nanoseconds = request->nanoseconds,
			  .raw_trace = request->raw_trace },
		.hierarchy = request->hierarchy,
		.excludes = request->excludes,
		.relative = request->relative || only_named,
		.only_named_branches = only_named,
		.verbose = request->verbose,
		.full_source_paths = request->full_source_paths,
		.percent_limit = request->percent_limit,
		.least_samples = request->least_samples,
		.sorting_event = request->sorting_event,
		.parent_pattern = request->parent,
		.only_with_parent = request->only_with_parent,
		.join_groups = request->group != CHOICE_NO && !request->memory,
		.join_all = request->group == CHOICE_YES &&
			    !recording_has(recording, FEATURE_GROUP_DESC),
	};
	TRY(choose_measure(request, recording, &out->measure));
	TRY(choose_keys(request, recording, notes, out, &named));
	TRY(check_parent(recording, out));
	TRY(choose_graph(request, &named, recording, out));
	TRY(choose_latency(request, &named, recording, out));
	choose_columns(request, &named, out);
	choose_order(request, &named, out);
	if (has_figure(&out->columns, figure_is_of_waits))
		TRY(time_waits(recording, out));
	if (has_figure(&out->columns, figure_is_accumulated))
		TRY(accumulate_figures(recording, out));
	if (out->accumulator_count && pipeline_options(pipeline)->stream.feed)
		return error_new(ERROR_USAGE,
				 "only 'tacho report' has columns of weights and accesses");
	for (enum report_figure figure = 0; figure < FIGURES && !out->children; figure++)
		if (figure_has_children(figure) &&
		    columns_have(&out->columns, figure_column(figure)))
			return error_explain(
				error_new(ERROR_USAGE, "%s needs the callees' time",
					  report_figures[figure].name),
				"Record with -g, and report without --no-children, --hierarchy, -b or --mem-mode.");
	return NULL;
}
