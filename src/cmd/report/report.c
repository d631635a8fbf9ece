/* tacho report: where a recorded program spent its time, as text or JSON, or in the browser. */
#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "cmd/cli/destination.h"
#include "cmd/report/browser.h"
#include "cmd/report/calls.h"
#include "cmd/report/request.h"
#include "view/mem/latencies.h"
#include "view/records/header.h"
#include "view/records/record_counts.h"
#include "view/report/json.h"
#include "view/report/text.h"
#include "view/report/threads.h"

static MUST_USE struct error *print_text(struct report_request *request,
					 const struct report *report,
					 const struct accesses *accesses,
					 const struct overview *overview,
					 struct invocation *invocation)
{
	SCOPED(buffer) out = { 0 };
	struct notes *notes = &invocation->notes;

	if (request->header.first)
		TRY(view_header(report->recording, request->header.extended, &out));
	if (!request->profile.style.quiet)
		view_report_preamble(report, overview, notes, &out);
	/* The notes stand in the report. They are said as well, unless it is on the same screen. */
	if (invocation->terminal->shows_output)
		notes_release(notes);
	TRY(view_report_tables(report, overview->pipeline, &request->profile.style, &out,
			       STDOUT_FILENO));
	if (!request->profile.style.quiet)
		view_latencies(accesses, report->recording, &out);
	return print(&out);
}

static bool shows_a_row(const struct report *report)
{
	vec_for_each(table, &report->tables)
		vec_for_each(row, &table->rows)
			if (report_shows(report, table, row))
				return true;
	return false;
}

static MUST_USE struct error *print_report(struct report_request *request,
					   struct pipeline *pipeline, struct invocation *invocation)
{
	struct notes *notes = &invocation->notes;
	SCOPED(query) query = { 0 };
	SCOPED(accesses) accesses = { 0 };
	SCOPED(report) report = { 0 };
	SCOPED(overview) overview = { 0 };
	SCOPED(thread_counts) counts = { 0 };

	if (request->thread_counts)
		thread_counts_follow(&counts, pipeline);
	request->profile.query.two_measures = true;
	TRY(query_plan(&request->profile.query, pipeline, notes, &query));
	query.count_cut_stacks = request->json;
	/* A caller's time is in samples of other functions, so rows are chosen, and not samples. */
	if (query.children && !query.relative && sort_keys_find(&query.keys, "symbol"))
		query.part_of_symbol = TAKE(request->profile.input.filter.part_of_symbol);
	if (request->profile.style.error_bars && !request->json && !query_shows_a_share(&query))
		return error_new(ERROR_USAGE,
				 "--error-bars has no share to stand beside\nAdd overhead to -F.");
	TRY(request->profile.query.memory
		    ? accesses_report(&accesses, pipeline, &query, notes, &report)
		    : report_make(pipeline, &query, notes, &report));
	if (!report.named.tallies.count)
		explain_emptiness(pipeline, notes);
	else if (query.part_of_symbol && !shows_a_row(&report))
		notes_add(notes, "no row passes the filters, or no function's name holds '%s'",
			  query.part_of_symbol);
	TRY(overview_make(pipeline, report.named.totals, &overview));
	overview_explain(&overview, notes);
	if (request->thread_counts)
		thread_counts_explain(&counts, notes);
	terminal_page(invocation->terminal);
	if (request->json)
		return view_report_json(&report, &accesses, &overview, notes,
					request->profile.style.error_bars, STDOUT_FILENO);
	TRY(print_text(request, &report, &accesses, &overview, invocation));
	return view_thread_counts(&counts, request->raw_counts, STDOUT_FILENO);
}

static MUST_USE struct error *print_summary(const struct report_request *request,
					    struct pipeline *pipeline,
					    struct invocation *invocation)
{
	SCOPED(buffer) out = { 0 };

	if (request->header.first || request->header.only)
		TRY(view_header(pipeline_recording(pipeline), request->header.extended, &out));
	if (!request->header.only) {
		TRY(view_record_counts(pipeline, request->profile.style.show_empty, &out));
		explain_caveats(pipeline, &invocation->notes);
	}
	return print_paged(invocation, &out);
}

static MUST_USE struct error *print_tasks(struct report_request *request,
					  struct invocation *invocation)
{
	AUTO(pipeline) *pipeline = NULL;
	SCOPED(task_tree) tree = { .keeps_maps = request->mmaps };
	SCOPED(buffer) out = { 0 };

	request->profile.input.stream.off_cpu = OFF_CPU_RAW;
	TRY(input_open(&request->profile.input, invocation, &pipeline));
	TRY(task_tree_read(&tree, pipeline));
	explain_caveats(pipeline, &invocation->notes);
	if (request->header.first)
		TRY(view_header(pipeline_recording(pipeline), request->header.extended, &out));
	terminal_page(invocation->terminal);
	return view_task_tree(&tree, &out, STDOUT_FILENO);
}

/* An option that asks for something other than the usual rows, or NULL. */
static const char *option_for_listing(const struct report_request *request)
{
	return request->header.first || request->header.only ? "--header"
	       : request->stats				     ? "--stats"
	       : request->dump				     ? "-D"
	       : request->tasks				     ? "--tasks"
	       : request->mmaps				     ? "--mmaps"
	       : request->thread_counts			     ? "-T"
							     : NULL;
}

static const char *option_against_json(const struct report_request *request)
{
	const struct profile_request *profile = &request->profile;

	if (option_for_listing(request))
		return option_for_listing(request);
	return profile->style.widths_given	    ? "-w"
	       : profile->style.separator	    ? "-t"
	       : profile->query.group == CHOICE_YES ? "--group"
	       : profile->query.sorting_event	    ? "--group-sort-idx"
						    : NULL;
}

static const char *option_for_text(const struct report_request *request)
{
	const struct report_style *style = &request->profile.style;
	const struct query_request *query = &request->profile.query;

	if (option_for_listing(request))
		return option_for_listing(request);
	return request->json			      ? "--json"
	       : style->separator		      ? "-t"
	       : style->quiet			      ? "-q"
	       : style->error_bars		      ? "--error-bars"
	       : query->show_modes		      ? "--show-cpu-utilization"
	       : query->show_waits		      ? "--wait-stats"
	       : query->latency && query->show_period ? "--show-total-period"
	       : style->mark_reference_graph	      ? "--show-ref-call-graph"
	       : query->memory			      ? "--mem-mode"
						      : NULL;
}

/* Of the options for a profile's text, the tables of calls know only these three. */
static MUST_USE struct error *report_calls(struct report_request *request,
					   struct invocation *invocation)
{
	struct report_request rest = *request;

	rest.json = rest.profile.style.quiet = false;
	rest.profile.style.separator = NULL;
	return calls_report_run(request, option_for_text(&rest), invocation);
}

struct error *report_request_run(struct report_request *request, struct invocation *invocation)
{
	AUTO(pipeline) *pipeline = NULL;
	struct notes *notes = &invocation->notes;
	const char *text_only = option_against_json(request);
	bool browses;

	if (request->json && text_only)
		return error_new(ERROR_USAGE, "%s is for text, and cannot be combined with --json",
				 text_only);
	if (request->calls || request->vs_others)
		return report_calls(request, invocation);
	if (request->json)
		request->profile.query.group = CHOICE_NO;
	TRY(profile_choose_view(&request->profile, option_for_text(request), invocation->terminal,
				&browses));
	if (request->dump)
		return input_dump(&request->profile.input, invocation);
	if (request->tasks || request->mmaps)
		return print_tasks(request, invocation);
	if (request->header.only || request->stats)
		request->profile.input.stream.off_cpu = OFF_CPU_RAW;
	if (browses)
		return profile_browse(
			&request->profile,
			(struct browse_request){ .extended_header = request->header.extended },
			invocation);
	TRY(input_open(&request->profile.input, invocation, &pipeline));
	TRY(request->header.only || request->stats ? print_summary(request, pipeline, invocation)
						   : print_report(request, pipeline, invocation));
	if (request->profile.style.quiet)
		notes_release(notes);
	return NULL;
}

/* As in perf, a last word stands for --symbol-filter. */
static MUST_USE struct error *take_operand(struct report_request *request, char **operands)
{
	if (!operands[0])
		return NULL;
	if (is_recording(operands[0]) || text_ends(operands[0], ".data"))
		return options_refuse_file(operands[0]);
	if (operands[1] || request->profile.input.filter.part_of_symbol)
		return error_new(
			ERROR_USAGE,
			"unexpected word '%s'\nA part of a function's name may come once, after the options.",
			operands[0]);
	request->profile.input.filter.part_of_symbol = operands[0];
	return NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(report_request) request = { .profile = profile_request_default() };

	TRY(parse_arguments(invocation, &request));
	TRY(take_operand(&request, invocation->arguments.words));
	return report_request_run(&request, invocation);
}

const struct command command_report = {
	.name = "report",
	.usage = "[OPTION...] [PART OF A FUNCTION'S NAME]",
	.summary = "Show where a recorded program spent its time",
	.examples =
		"  tacho report                          functions, with their callees\n"
		"  tacho report --no-children -g none    only the time in each function itself\n"
		"  tacho report -s dso --percent-limit 1 by library\n"
		"  tacho report -s srcline -S parse      the hot lines of one function\n"
		"  tacho report -i old.data --json\n",
	.options = report_request_options,
	.not_built = report_not_built,
	.takes_operands = true,
	.run = run,
};
