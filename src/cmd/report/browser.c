/* When `report`, `annotate` and `top` open the browser, and how a recording gets there. */
#include "view/tui/browser.h"
#include "analysis/profile/overview.h"
#include "base/text.h"
#include "capture/watch.h"
#include "cmd/report/request.h"
#include "object/common/regular_file.h"
#include "view/report/overview.h"

const char *first_given(const struct text_option *options, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (options[i].given)
			return options[i].name;
	return NULL;
}

/* An option that only plain text can obey, or NULL. */
static const char *option_for_text(const struct report_request *request)
{
	const struct text_option options[] = {
		{ request->text_option, request->text_option },
		{ request->stdio, "--stdio" },
		{ request->json, "--json" },
		{ request->header || request->header_only, "--header" },
		{ request->stats, "--stats" },
		{ request->dump, "-D" },
		{ request->style.separator, "-t" },
		{ request->style.quiet, "-q" },
		{ request->style.error_bars, "--error-bars" },
		{ request->style.widths_given, "-w" },
		{ request->query.verbose, "-v" },
		{ request->query.show_modes, "--show-cpu-utilization" },
		{ request->query.fields, "-F" },
		{ request->query.sort && list_names_figure(request->query.sort), "a figure in -s" },
		{ request->style.mark_reference_graph, "--show-ref-call-graph" },
		{ request->query.memory, "--mem-mode" },
		{ request->query.graph.form == GRAPH_FLAT, "-g flat" },
		{ request->query.graph.form == GRAPH_FOLDED, "-g folded" },
	};

	return first_given(options, COUNT_OF(options));
}

struct error *report_request_choose_view(struct report_request *request,
					 const struct terminal *terminal, bool *browses)
{
	const char *for_text = option_for_text(request);

	if (request->annotator.sources.strip && !request->annotator.sources.prefix)
		return error_new(ERROR_USAGE, "--prefix-strip needs --prefix");
	request->style.colored = terminal_colors(terminal, request->color);
	request->annotator.no_demangle = request->input.no_demangle;
	request->annotator.no_inline = request->input.no_inline;
	*browses = !for_text && terminal_is_interactive(terminal);
	if (!request->tui || *browses)
		return NULL;
	if (for_text)
		return error_new(ERROR_USAGE, "%s is for text, and cannot be combined with --tui",
				 for_text);
	return error_explain(
		error_new(ERROR_UNSUPPORTED, "--tui needs a terminal"),
		"Input or output is redirected, or TERM is dumb or not set. Leave --tui out for plain text.");
}

struct error *report_browse(struct report_request *request, const struct live_profile *live_profile,
			    struct invocation *invocation)
{
	struct notes *notes = &invocation->notes;
	SCOPED(overview) overview = { 0 };
	SCOPED(buffer) lines = { 0 };
	AUTO_FREE char *name =
		text_format("tacho %s %s", request->opens_code ? "annotate" : "report",
			    pipeline_recording(live_profile->pipeline)->path);
	struct browser_setup setup = { .name = name,
				       .style = &request->style,
				       .annotator = &request->annotator,
				       .overview = &lines,
				       .notes = notes,
				       .extended_header = request->extended_header };
	AUTO(browser) *browser = NULL;
	bool quit;

	TRY_ALLOC(name);
	TRY(overview_make(live_profile->pipeline, live_profile->shown.named.totals, &overview));
	overview_explain(&overview, notes);
	if (!live_profile->shown.named.tallies.count)
		return request->opens_code
			       ? error_new(ERROR_NOT_FOUND, "there is nothing to annotate")
			       : NULL;
	view_overview(&overview, "", &lines);
	request->input.progress = NULL;
	progress_free(TAKE(invocation->terminal->progress));
	/* The user may rebuild or record again in another window. */
	regular_file_survive_truncation();
	TRY(browser_open(live_profile, &setup, &browser));
	if (request->opens_code)
		TRY(browser_annotate(browser, request->first_function));
	TRY(browser_serve(browser, NEVER, &quit));
	notes_release(notes);
	return NULL;
}
