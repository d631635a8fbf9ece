/* tacho c2c report: the cache lines that CPUs take from each other, and why. */
#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "cmd/common/output.h"
#include "cmd/mem/mem.h"
#include "cmd/report/browser.h"
#include "view/tui/line_browser.h"

struct c2c_report_settings {
	struct profile_request profile;
	struct sharing_query query;
	struct c2c_style style;
	unsigned display; /* counters, or 0 for the default */
	unsigned node_detail;
	bool double_lines, json;
};

DEFINE_RELEASE(c2c_report_settings, profile_request, profile)

static const struct option_word displays[] = {
	{ "tot", COUNTED_HITM },
	{ "lcl", COUNTED(LOCAL_HITM) },
	{ "rmt", COUNTED(REMOTE_HITM) },
	{ "peer", COUNTED_PEER },
	{ NULL },
};

static MUST_USE struct error *parse_coalesce(void *field, const char *list)
{
	static const char *const names[] = { "pid", "tid", "iaddr", "dso" }; /* by their bits */
	unsigned *fields = field;

	*fields = 0;
	do {
		size_t length = strcspn(list, ","), bit = 0;

		while (bit < COUNT_OF(names) &&
		       (length != strlen(names[bit]) || !text_starts(list, names[bit])))
			bit++;
		if (bit == COUNT_OF(names))
			return error_new(ERROR_USAGE, "'%.*s' is not pid, tid, iaddr or dso",
					 (int)length, list);
		*fields |= 1U << bit;
		list += length;
	} while (*list++);
	return NULL;
}

#define S struct c2c_report_settings
static const struct option options[] = {
	GROUP(S, profile.input, input_options),
	WITHOUT("min-wait"),
	WITHOUT("waits"),
	LETTER(0, "comms"),
	ENUM('d', "display", S, display, displays,
	     "go by all HITMs (the default), local or remote ones,\nor hits in a peer's cache (the default on arm64)"),
	CALL('c', "coalesce", "FIELD,...", S, query.accesses.coalesce, parse_coalesce,
	     "part a line's rows by pid, tid, iaddr (the default) or dso"),
	FLAG(0, "double-cl", S, double_lines, "pairs of lines, as a prefetcher takes them"),
	FLAG(0, "show-all", S, query.show_all,
	     "lines below 0.1% too, and rows that only read undisturbed"),
	COUNTER('N', "node-info", S, node_detail, "each node's shares; twice: its CPUs"),
	CALL('g', "call-graph", "[WORD,...]", S, profile, profile_parse_graph,
	     "the form of call graphs, as in 'tacho report'"),
	FLAG(0, "full-symbols", S, style.full_symbols, "do not shorten the names of functions"),
	FLAG(0, "no-source", S, query.accesses.no_source, "no column of source lines"),
	FLAG(0, "stats", S, style.only_totals, "only the totals"),
	FLAG(0, "stdio", S, profile.stdio, "plain text (the default without a terminal)"),
	FLAG(0, "tui", S, profile.tui, "the browser (the default on a terminal)"),
	JSON_OPTION(S, json),
	VERBOSE_OPTION(S, profile.input),
	END_OF_OPTIONS,
};

static MUST_USE struct error *plan(struct c2c_report_settings *settings, struct pipeline *pipeline,
				   struct notes *notes)
{
	const struct recording *recording = pipeline_recording(pipeline);
	struct query_request *request = &settings->profile.query;
	SCOPED(query) planned = { 0 };

	if (!recording_samples_have(recording, SAMPLE_ADDR) ||
	    !recording_samples_have(recording, SAMPLE_DATA_SRC))
		return error_new(ERROR_NOT_FOUND, "the recording has no memory accesses\n"
						  "Record with 'tacho c2c record'.");
	/* Call graphs are as a report would have them. */
	request->branches = CHOICE_NO;
	request->sort = "symbol";
	TRY(query_plan(request, pipeline, notes, &planned));
	if (!settings->json && !settings->style.only_totals)
		settings->query.accesses.graph = planned.graph;
	settings->query.accesses.no_source |= settings->style.only_totals;
	settings->query.line_size = settings->double_lines ? 128 : 64;
	settings->query.contended = settings->display
					    ?: pipeline_arch(pipeline) == ARCH_ARM64 ? COUNTED_PEER
										     : COUNTED_HITM;
	settings->style.nodes = MIN(settings->node_detail, NODES_CPUS);
	settings->style.graphs = &settings->profile.style;
	return NULL;
}

static MUST_USE struct error *show(struct c2c_report_settings *settings, struct pipeline *pipeline,
				   bool browses, struct invocation *invocation)
{
	struct notes *notes = &invocation->notes;
	SCOPED(shared_lines) lines = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(shared_lines_find(pipeline, &settings->query, notes, &lines));
	explain_caveats(pipeline, notes);
	if (!lines.all.of[COHERENCE_RECORDS])
		explain_emptiness(pipeline, notes);
	if (browses)
		return line_browser_run(&lines, settings->style);
	if (settings->json)
		view_c2c_json(&lines, &settings->style, notes, &out);
	else
		view_c2c_text(&lines, &settings->style, &out);
	return print_paged(invocation, &out);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(c2c_report_settings)
	settings = { .profile = profile_request_default(),
		     .query.accesses.coalesce = COALESCE_IADDR };
	AUTO(pipeline) *pipeline = NULL;
	bool browses;

	TRY(parse_arguments(invocation, &settings));
	TRY(refuse_if(settings.json && settings.profile.query.graph_asked &&
			      settings.profile.query.graph.form != GRAPH_NONE,
		      "-g is for text, and cannot be combined with --json"));
	TRY(profile_choose_view(&settings.profile,
				settings.json		     ? "--json"
				: settings.style.only_totals ? "--stats"
							     : NULL,
				invocation->terminal, &browses));
	settings.profile.style.colored &= !browses;
	TRY(input_open(&settings.profile.input, invocation, &pipeline));
	pipeline_prefer_merged(pipeline);
	TRY(plan(&settings, pipeline, &invocation->notes));
	return show(&settings, pipeline, browses, invocation);
}

const struct command command_c2c_report = {
	.name = "c2c report",
	.usage = "[OPTION...]",
	.summary = "Show the contended cache lines, their data, and whether the sharing is false",
	.examples = "  tacho c2c report\n"
		    "  tacho c2c report -c tid,iaddr -NN      rows for each thread, with its CPUs\n"
		    "  tacho c2c report -d rmt --json         lines that cross between sockets\n",
	.options = options,
	.not_built = "-M --disassembler-style --objdump --stitch-lbr",
	.run = run,
};
