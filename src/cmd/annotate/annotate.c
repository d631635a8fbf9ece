/* tacho annotate: the hot lines and instructions of functions. */
#include "view/annotate/annotate.h"
#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "cmd/common/annotator.h"
#include "cmd/report/request.h"

enum { SUMMARY_LINES = 10 };

struct annotate_settings {
	struct report_request report; /* the input, and what the browser needs */
	struct annotate_style style;
	struct hot_query query;
	bool stdio, json, quiet, skip_missing, skip_empty;
};

static void annotate_settings_release(struct annotate_settings *settings)
{
	report_request_release(&settings->report);
}

static MUST_USE struct error *parse_percent_type(void *field, const char *text)
{
	static const char *const types[] = { "local-period", "local-hits", "global-period",
					     "global-hits" };
	struct annotate_style *style = field;

	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (text_equal(text, types[i])) {
			style->of_event = text_starts(text, "global");
			style->by_samples = text_ends(text, "hits");
			return NULL;
		}
	}
	return error_new(ERROR_USAGE,
			 "'%s' is not local-period, local-hits, global-period or global-hits",
			 text);
}

#define S struct annotate_settings
static const struct option options[] = {
	TEXT('s', "symbol", "NAME", S, query.symbol, "only this function"),
	CALL('d', NULL, "NAME,...", S, report.input.filter.dsos, input_parse_names, NULL),
	TABLE(S, report.input, input_options),
	CALL(0, "percent-limit", "PERCENT", S, query.percent_limit, input_parse_percent,
	     "leave out functions below this share"),
	CALL(0, "percent-type", "local-period|local-hits|global-period|global-hits", S, style,
	     parse_percent_type,
	     "shares of the function (the default) or of all;\nof periods (the default) or of samples"),
	FLAG('n', "show-nr-samples", S, style.show_samples, "numbers of samples, not shares"),
	FLAG(0, "show-total-period", S, style.show_period, "sums of periods, not shares"),
	FLAG('l', "print-line", S, style.print_line, "list each function's lines, hottest first"),
	FLAG('P', "full-paths", S, style.full_paths, "show files with their folders"),
	FLAG(0, "asm-raw", S, style.show_encoding, "show the bytes of each instruction"),
	TABLE(S, report.annotator, annotator_options),
	FLAG(0, "skip-missing", S, skip_missing,
	     "succeed even if the hottest function cannot be annotated"),
	FLAG(0, "skip-empty", S, skip_empty, NULL), /* events without samples are never shown */
	FLAG('q', "quiet", S, quiet, "no summary and no notes"),
	FLAG(0, "tui", S, report.tui, "the browser (the default on a terminal)"),
	FLAG(0, "stdio", S, stdio, "plain text"),
	FLAG(0, "stdio2", S, style.blank_zeros, "plain text, with no figure where no sample fell"),
	TABLE(S, report.color, color_options),
	FLAG(0, "json", S, json, "one JSON document"),
	END_OF_OPTIONS,
};
#undef S

/* Options may follow the function's name. Leaves *operands NULL after --help. */
static MUST_USE struct error *parse(struct annotate_settings *settings,
				    struct invocation invocation, char ***operands)
{
	TRY(command_parse(&command_annotate, &invocation, settings, operands));
	while (*operands && **operands) {
		if (settings->query.symbol)
			return error_new(ERROR_USAGE, "annotate takes one function's name\n"
						      "For several, give -S NAME,NAME.");
		settings->query.symbol = **operands;
		invocation.arguments = *operands + 1;
		TRY(command_parse(&command_annotate, &invocation, settings, operands));
	}
	return NULL;
}

static MUST_USE struct error *complete(struct annotate_settings *settings)
{
	if (settings->style.show_period && settings->style.show_samples)
		return error_new(ERROR_USAGE, "-n and --show-total-period cannot be combined\n"
					      "--json has both.");
	settings->query.summary_lines = settings->quiet && !settings->json ? 0 : SUMMARY_LINES;
	return NULL;
}

/* An option that only plain text can obey, or NULL. */
static const char *option_for_text(const struct annotate_settings *settings)
{
	const struct annotate_style *style = &settings->style;
	const struct text_option for_text[] = {
		{ settings->stdio, "--stdio" },
		{ style->blank_zeros, "--stdio2" },
		{ settings->json, "--json" },
		{ settings->quiet, "-q" },
		{ settings->skip_missing, "--skip-missing" },
		{ style->print_line, "-l" },
		{ style->full_paths, "-P" },
		{ style->show_encoding, "--asm-raw" },
		{ style->show_samples, "-n" },
		{ style->show_period, "--show-total-period" },
		{ style->of_event || style->by_samples, "--percent-type" },
	};

	return first_given(for_text, COUNT_OF(for_text));
}

/* Under the code lies a table of the functions, to choose others from. */
static MUST_USE struct error *browse(struct annotate_settings *settings,
				     struct invocation *invocation)
{
	struct report_request *report = &settings->report;

	report->query.sort = "dso,symbol";
	report->query.group = report->query.branches = CHOICE_NO;
	report->query.percent_limit = settings->query.percent_limit;
	report->opens_code = true;
	report->first_function = settings->query.symbol;
	return report_request_run(report, invocation);
}

static MUST_USE struct error *show(struct annotate_settings *settings, struct pipeline *pipeline,
				   struct invocation *invocation)
{
	struct notes *notes = &invocation->notes;
	SCOPED(hot_code) code = { 0 };
	SCOPED(annotate_page)
	page = { .style = &settings->style, .annotator = &settings->report.annotator };
	struct annotate_outcome outcome;
	struct error *error = hot_code_find(pipeline, &settings->query, &settings->report.annotator,
					    notes, &code);

	if (error) {
		explain_caveats(pipeline, notes);
		return error;
	}
	settings->style.colored = settings->report.style.colored;
	terminal_page(invocation->terminal);
	TRY(view_annotations(&page, settings->json ? &annotate_as_json : &annotate_as_text, &code,
			     pipeline, notes, STDOUT_FILENO, &outcome));
	if (!outcome.shown)
		return error_new(ERROR_NOT_FOUND, "no function could be annotated");
	if (!outcome.hottest_shown && !settings->skip_missing)
		return error_new(ERROR_NOT_FOUND,
				 "the hottest code could not be annotated\n"
				 "The rest is shown. With --skip-missing that is no failure.");
	if (settings->quiet)
		notes_release(notes);
	return NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(annotate_settings) settings = { .report.input.stream.off_cpu = OFF_CPU_APART };
	AUTO(pipeline) *pipeline = NULL;
	char **operands;
	bool browses;

	TRY(parse(&settings, *invocation, &operands));
	if (!operands)
		return NULL;
	TRY(complete(&settings));
	settings.report.text_option = option_for_text(&settings);
	TRY(report_request_choose_view(&settings.report, invocation->terminal, &browses));
	if (browses)
		return browse(&settings, invocation);
	TRY(input_open(&settings.report.input, invocation, &pipeline));
	return show(&settings, pipeline, invocation);
}

const struct command command_annotate = {
	.syntax = {
		.name = "annotate",
		.usage = "[OPTION...] [FUNCTION]",
		.summary = "Show the source and instructions of hot functions, with their shares",
		.examples = "  tacho annotate                      every sampled function, hottest first\n"
			    "  tacho annotate -l -M intel parse    one function, with its hottest lines\n"
			    "  tacho annotate --percent-limit 5 --json\n",
		.options = options,
		.not_built = "-D --dump-raw-trace -m --modules -v --verbose --addr2line --code-with-type "
			     "--data-type --demangle-kernel --group --gtk --ignore-vmlinux --insn-stat "
			     "--itrace --type-stat",
		.takes_operands = true,
	},
	.run = run,
};
