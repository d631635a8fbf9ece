#include "cmd/report/browser.h"

#include "analysis/pipeline/caveats.h"
#include "analysis/profile/overview.h"
#include "base/text.h"
#include "capture/watch.h"
#include "object/common/regular_file.h"
#include "view/report/overview.h"
#include "view/tui/browser.h"

/* An option that only plain text can obey, or NULL. */
static const char *option_for_text(const struct profile_request *request, const char *text_option)
{
	return request->stdio						       ? "--stdio"
	       : text_option						       ? text_option
	       : request->style.widths_given				       ? "-w"
	       : request->query.verbose					       ? "-v"
	       : request->query.fields					       ? "--fields"
	       : request->query.sort && list_names_figure(request->query.sort) ? "a figure in -s"
	       : request->query.graph.form == GRAPH_FLAT		       ? "-g flat"
	       : request->query.graph.form == GRAPH_FOLDED		       ? "-g folded"
									       : NULL;
}

struct error *profile_choose_view(struct profile_request *request, const char *text_option,
				  const struct terminal *terminal, bool *browses)
{
	const char *for_text = option_for_text(request, text_option);

	if (request->annotator.sources.strip && !request->annotator.sources.prefix)
		return error_new(ERROR_USAGE, "--prefix-strip needs --prefix");
	request->style.colored = terminal_colors(terminal, request->color);
	request->code_style.colored = request->style.colored;
	request->code_style.of_event = request->percent_type & PERCENT_OF_EVENT;
	request->code_style.by_samples = request->percent_type & PERCENT_BY_SAMPLES;
	request->annotator.no_demangle = request->input.no_demangle;
	request->annotator.no_inline = request->input.no_inline;
	*browses = !for_text && terminal_is_interactive(terminal);
	if (!request->tui || *browses)
		return NULL;
	if (for_text)
		return error_new(ERROR_USAGE, "%s is for text, and cannot be combined with --tui",
				 for_text);
	return error_new(
		ERROR_UNSUPPORTED,
		"--tui needs a terminal\n"
		"Input or output is redirected, or TERM is dumb or not set. Leave --tui out for plain text.");
}

static MUST_USE struct error *show(struct profile_request *request, struct browse_request browse,
				   const struct live_profile *live_profile,
				   struct invocation *invocation)
{
	struct notes *notes = &invocation->notes;
	SCOPED(overview) overview = { 0 };
	SCOPED(buffer) lines = { 0 };
	AUTO_FREE char *name = text_format("tacho %s %s", browse.opens_code ? "annotate" : "report",
					   pipeline_recording(live_profile->pipeline)->path);
	struct browser_setup setup = { .name = name,
				       .style = &request->style,
				       .code_style = &request->code_style,
				       .annotator = &request->annotator,
				       .overview = &lines,
				       .notes = notes,
				       .extended_header = browse.extended_header };
	AUTO(browser) *browser = NULL;
	bool quit;

	TRY_ALLOC(name);
	TRY(overview_make(live_profile->pipeline, live_profile->shown.named.totals, &overview));
	overview_explain(&overview, notes);
	if (!live_profile->shown.named.tallies.count)
		return browse.opens_code
			       ? error_new(ERROR_NOT_FOUND, "there is nothing to annotate")
			       : NULL;
	view_overview(&overview, "", &lines);
	request->input.progress = NULL;
	progress_free(TAKE(invocation->terminal->progress));
	/* The user may rebuild or record again in another window. */
	regular_file_survive_truncation();
	TRY(browser_open(live_profile, &setup, &browser));
	if (browse.opens_code)
		TRY(browser_annotate(browser, browse.function));
	TRY(browser_serve(browser, NEVER, &quit));
	notes_release(notes);
	return NULL;
}

struct error *profile_browse(struct profile_request *request, struct browse_request browse,
			     struct invocation *invocation)
{
	AUTO(pipeline) *pipeline = NULL;
	struct notes *notes = &invocation->notes;
	SCOPED(query) query = { 0 };
	SCOPED(live_profile) live_profile = { 0 };

	TRY(input_open(&request->input, invocation, &pipeline));
	pipeline_prefer_merged(pipeline);
	TRY(query_plan(&request->query, pipeline, notes, &query));
	TRY(live_profile_begin(&live_profile, pipeline, &query));
	TRY(live_profile_collect(&live_profile, notes));
	if (!live_profile.shown.named.tallies.count)
		explain_emptiness(pipeline, notes);
	return show(request, browse, &live_profile, invocation);
}
