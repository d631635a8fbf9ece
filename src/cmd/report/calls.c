#include "cmd/report/calls.h"

#include "analysis/calls/slow_calls.h"
#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "view/calls/calls.h"

struct error *parse_calls_report(void *field, const char *value)
{
	*(enum calls_report *)field = value ? CALLS_EACH : CALLS_SUMMARY;
	if (value && !text_equal(value, "each"))
		return error_new(ERROR_USAGE,
				 "'%s' is not 'each'\n"
				 "To show only some functions, put a part of their name last.",
				 value);
	return NULL;
}

struct shown_calls {
	const struct calls_view *view;
	const struct timed_calls *calls;
};

static bool is_shown(const void *context, const struct timed_call *call)
{
	const struct shown_calls *shown = context;

	return calls_view_shows(shown->view, &shown->calls->targets.items[call->target]);
}

static MUST_USE struct error *explain_targets(const struct calls_view *view,
					      const struct timed_calls *calls, struct notes *notes)
{
	bool any = false;

	vec_for_each(target, &calls->targets) {
		if (!calls_view_shows(view, target))
			continue;
		any = true;
		timed_calls_explain(calls, target, notes);
		timed_calls_explain_parts(calls, target, notes);
	}
	return any ? NULL
		   : error_new(ERROR_NOT_FOUND, "no timed function has '%s' in its name",
			       view->part_of_name);
}

static MUST_USE struct error *show_times(struct report_request *request, struct calls_view *view,
					 struct invocation *invocation)
{
	struct pipeline_options *input = &request->profile.input;
	struct slowness slowness = input->filter.slowness;
	AUTO(pipeline) *pipeline = NULL;
	SCOPED(timed_calls) calls = { 0 };

	input->filter.slowness = (struct slowness){ 0 };
	view->part_of_name = input->filter.part_of_symbol;
	TRY(input_open(input, invocation, &pipeline));
	TRY(timed_calls_read(pipeline, "--calls", &calls));
	if (slowness.as_written)
		TRY(slow_calls_keep(&calls, &slowness, &invocation->notes));
	if (view->part_of_name)
		TRY(timed_calls_narrow(&calls, is_shown, &(struct shown_calls){ view, &calls }));
	TRY(explain_targets(view, &calls, &invocation->notes));
	terminal_page(invocation->terminal);
	return view_calls(view, &calls, STDOUT_FILENO);
}

static MUST_USE struct error *check_sides(const struct call_windows *windows, struct notes *notes)
{
	if (windows->counts[SPEED_SLOW] && windows->counts[SPEED_OTHER])
		return NULL;
	say_notes(notes);
	return error_new(ERROR_NOT_FOUND,
			 "there is nothing to compare, since %s call is slow\n"
			 "Choose --slower-than by what 'tacho report --calls' shows.",
			 windows->counts[SPEED_SLOW] ? "every" : "no");
}

static MUST_USE struct error *show_contrast(struct report_request *request,
					    const struct calls_view *view,
					    struct invocation *invocation)
{
	struct query_request *asked = &request->profile.query;
	struct filter *filter = &request->profile.input.filter;
	double limit = asked->percent_limit ?: LEAST_PERCENT_WORTH_A_NOTE;
	struct notes *notes = &invocation->notes;
	AUTO(pipeline) *pipeline = NULL;
	SCOPED(query) query = { 0 };
	SCOPED(report) report = { 0 };
	SCOPED(contrast) contrast = { 0 };
	size_t speed;

	TRY(refuse_if(!filter->slowness.as_written,
		      "--vs-others needs --slower-than, to tell which calls are slow"));
	filter->slowness.keeps_others = true;
	asked->usual_keys = "dso,symbol";
	asked->graph.form = GRAPH_NONE;
	asked->group = asked->branches = CHOICE_NO;
	asked->percent_limit = 0;
	TRY(input_open(&request->profile.input, invocation, &pipeline));
	TRY(check_sides(&filter->calls, notes));
	TRY(query_plan(asked, pipeline, notes, &query));
	TRY(refuse_if(!query.keys.count || sort_keys_find(&query.keys, CALL_SPEED_KEY),
		      "--vs-others needs a sort key, and adds " CALL_SPEED_KEY " itself"));
	TRY(sort_keys_add(&query.keys, CALL_SPEED_KEY, pipeline_recording(pipeline), notes,
			  &speed));
	TRY(report_make(pipeline, &query, notes, &report));
	if (!report.named.tallies.count)
		explain_emptiness(pipeline, notes);
	TRY(contrast_make(&report, &filter->calls, limit, &contrast));
	terminal_page(invocation->terminal);
	return view_contrast(view, &contrast, STDOUT_FILENO);
}

/* These two name an option that was given and has no meaning here, or give NULL. */
static const char *unsuited_to_both(const struct profile_request *profile)
{
	const struct query_request *query = &profile->query;

	return profile->tui				 ? "--tui"
	       : profile->style.widths_given		 ? "-w"
	       : query->fields				 ? "-F"
	       : query->hierarchy			 ? "--hierarchy"
	       : query->latency				 ? "--latency"
	       : query->group == CHOICE_YES		 ? "--group"
	       : query->branches == CHOICE_YES		 ? "-b"
	       : query->graph_asked && query->graph.form ? "-g"
	       : query->show_period			 ? "--show-total-period"
							 : NULL;
}

static const char *unsuited_to_times(const struct report_request *request)
{
	const struct query_request *query = &request->profile.query;
	const struct filter *filter = &request->profile.input.filter;

	return request->vs_others		 ? "--vs-others"
	       : query->sort			 ? "--sort"
	       : query->parent			 ? "--parent"
	       : query->percent_limit		 ? "--percent-limit"
	       : query->verbose			 ? "-v"
	       : filter->cpus.spans.count	 ? "--cpu"
	       : filter->sockets.spans.count	 ? "--socket-filter"
	       : filter->dsos.texts.count	 ? "--dsos"
	       : filter->symbols.texts.count	 ? "--symbols"
	       : filter->min_wait		 ? "--min-wait"
	       : filter->parallelism.spans.count ? "--parallelism"
	       : filter->switch_on		 ? "--switch-on"
	       : filter->switch_off		 ? "--switch-off"
						 : NULL;
}

struct error *calls_report_run(struct report_request *request, const char *unsuited,
			       struct invocation *invocation)
{
	struct calls_view view = { .separator = request->profile.style.separator,
				   .json = request->json,
				   .quiet = request->profile.style.quiet,
				   .lists_each = request->calls == CALLS_EACH,
				   .notes = &invocation->notes };

	unsuited = unsuited ?: unsuited_to_both(&request->profile);
	if (!unsuited && request->calls)
		unsuited = unsuited_to_times(request);
	if (unsuited)
		return error_new(ERROR_USAGE, "%s cannot be combined with %s", unsuited,
				 request->calls ? "--calls" : "--vs-others");
	TRY(request->calls ? show_times(request, &view, invocation)
			   : show_contrast(request, &view, invocation));
	/* The notes stand in the output. They are said as well, unless it is on the same screen. */
	if (view.quiet || (invocation->terminal->shows_output && !view.separator))
		notes_release(&invocation->notes);
	return NULL;
}
