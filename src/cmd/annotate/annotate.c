/* tacho annotate: the hot lines and instructions of functions. */
#include "view/annotate/annotate.h"
#include "analysis/pipeline/caveats.h"
#include "cmd/common/output.h"
#include "cmd/report/browser.h"
#include "view/annotate/data_types.h"

enum { SUMMARY_LINES = 10 };

struct annotate_settings {
	struct profile_request profile; /* the input, and what the browser needs */
	struct hot_query query;
	bool json, quiet, skip_missing, skip_empty, dump;
	bool by_type;
	const char *type; /* the only one to show, or NULL */
};

DEFINE_RELEASE(annotate_settings, profile_request, profile)

static MUST_USE struct error *take_function(void *settings, const char *name)
{
	struct hot_query *query = &((struct annotate_settings *)settings)->query;

	TRY(refuse_if(query->symbol, "annotate takes one function's name\n"
				     "For several, give -S NAME,NAME."));
	query->symbol = name;
	return NULL;
}

static MUST_USE struct error *take_type(void *all, const char *name)
{
	struct annotate_settings *settings = all;

	settings->by_type = true;
	settings->type = name;
	return NULL;
}

#define S struct annotate_settings
static const struct option further_options[] = {
	FLAG(0, "group", S, profile.code_style.grouped,
	     "a column for each event of a group, or for all events"),
	CALL_WITH_ALL(0, "data-type", "[=NAME]", take_type,
		      "the members of the types that the samples touch, or of one"),
	IGNORE_VMLINUX_OPTION(S, profile.input),
	MODULES_OPTION,
	VERBOSE_OPTION(S, profile.input),
	DUMP_OPTION(S, dump),
	REFUSED(0, "gtk", "There is no such view. On a terminal, annotate opens the browser."),
	END_OF_OPTIONS,
};

static const struct option options[] = {
	TEXT('s', "symbol", "NAME", S, query.symbol, "only this function"),
	GROUP(S, profile.input, input_options),
	WITHOUT("min-wait"),
	LETTER('d', "dsos"),
	PERCENT(0, "percent-limit", S, query.percent_limit, 100,
		"leave out functions below this share"),
	GROUP(S, profile, profile_code_options),
	FLAG('n', "show-nr-samples", S, profile.code_style.show_samples,
	     "numbers of samples, not shares"),
	FLAG(0, "show-total-period", S, profile.code_style.show_period,
	     "sums of periods, not shares"),
	FLAG('l', "print-line", S, profile.code_style.print_line,
	     "list each function's lines, hottest first"),
	FLAG('P', "full-paths", S, profile.code_style.full_paths, "show files with their folders"),
	FLAG(0, "skip-missing", S, skip_missing,
	     "succeed even if the hottest function cannot be annotated"),
	FLAG(0, "skip-empty", S, skip_empty, NULL), /* events without samples are never shown */
	FLAG('q', "quiet", S, quiet, "no summary and no notes"),
	GROUP(S, profile, profile_view_options),
	FLAG(0, "stdio2", S, profile.code_style.blank_zeros,
	     "plain text, with no figure where no sample fell"),
	JSON_OPTION(S, json),
	INCLUDE_UNABBREVIATED(further_options),
	EACH_OPERAND(take_function),
	END_OF_OPTIONS,
};

/* An option that only plain text can obey, or NULL. */
static const char *option_for_text(const struct annotate_settings *settings)
{
	const struct annotate_style *style = &settings->profile.code_style;

	return style->blank_zeros		 ? "--stdio2"
	       : settings->by_type		 ? "--data-type"
	       : settings->json			 ? "--json"
	       : settings->quiet		 ? "-q"
	       : settings->skip_missing		 ? "--skip-missing"
	       : style->print_line		 ? "-l"
	       : style->full_paths		 ? "-P"
	       : style->show_encoding		 ? "--asm-raw"
	       : style->show_samples		 ? "-n"
	       : style->show_period		 ? "--show-total-period"
	       : style->grouped			 ? "--group"
	       : settings->profile.input.verbose ? "-v"
	       : settings->profile.percent_type	 ? "--percent-type"
						 : NULL;
}

/* Under the code lies a table of the functions, to choose others from. */
static MUST_USE struct error *browse(struct annotate_settings *settings,
				     struct invocation *invocation)
{
	struct profile_request *profile = &settings->profile;

	profile->query.sort = "dso,symbol";
	profile->query.group = profile->query.branches = CHOICE_NO;
	profile->query.percent_limit = settings->query.percent_limit;
	return profile_browse(
		profile,
		(struct browse_request){ .opens_code = true, .function = settings->query.symbol },
		invocation);
}

static MUST_USE struct error *show(struct annotate_settings *settings, struct pipeline *pipeline,
				   struct invocation *invocation)
{
	struct notes *notes = &invocation->notes;
	SCOPED(hot_code) code = { 0 };
	SCOPED(annotate_page)
	page = { .style = &settings->profile.code_style,
		 .annotator = &settings->profile.annotator };
	struct annotate_outcome outcome;
	struct error *error = hot_code_find(pipeline, &settings->query,
					    &settings->profile.annotator, notes, &code);

	if (error) {
		explain_caveats(pipeline, notes);
		return error;
	}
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

static MUST_USE struct error *show_types(struct annotate_settings *settings,
					 struct pipeline *pipeline, struct invocation *invocation)
{
	const struct recording *recording = pipeline_recording(pipeline);
	struct notes *notes = &invocation->notes;
	SCOPED(hot_types) types = { 0 };
	SCOPED(buffer) out = { 0 };
	struct error *error =
		hot_types_find(pipeline, &settings->query, settings->type, notes, &types);

	explain_caveats(pipeline, notes);
	TRY(error);
	if (settings->json)
		view_hot_types_json(&types, recording, notes, &out);
	else
		view_hot_types(&types, recording, &settings->profile.code_style, &out);
	if (settings->quiet)
		notes_release(notes);
	return print_paged(invocation, &out);
}

static MUST_USE struct error *check_options_of_types(const struct annotate_settings *settings)
{
	const struct annotate_style *style = &settings->profile.code_style;

	TRY(refuse_if(
		settings->query.symbol,
		"--data-type takes no function's name\nFor one type, write --data-type=NAME; for one function's samples, -S NAME."));
	return refuse_if(
		style->grouped || style->print_line || style->show_encoding,
		"--group, -l and --asm-raw are for code, and cannot be combined with --data-type");
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(annotate_settings) settings = { .profile.input.stream.off_cpu = OFF_CPU_APART };
	AUTO(pipeline) *pipeline = NULL;
	bool browses;

	TRY(parse_arguments(invocation, &settings));
	TRY(refuse_if(settings.profile.code_style.show_period &&
			      settings.profile.code_style.show_samples,
		      "-n and --show-total-period cannot be combined\n--json has both."));
	TRY(refuse_if(settings.json && settings.profile.code_style.grouped,
		      "--group is for text, and cannot be combined with --json"));
	if (settings.by_type)
		TRY(check_options_of_types(&settings));
	if (settings.dump)
		return input_dump(&settings.profile.input, invocation);
	settings.query.summary_lines = settings.quiet && !settings.json ? 0 : SUMMARY_LINES;

	TRY(profile_choose_view(&settings.profile, option_for_text(&settings), invocation->terminal,
				&browses));
	if (browses)
		return browse(&settings, invocation);
	TRY(input_open(&settings.profile.input, invocation, &pipeline));
	pipeline_prefer_merged(pipeline);
	return (settings.by_type ? show_types : show)(&settings, pipeline, invocation);
}

const struct command command_annotate = {
	.name = "annotate",
	.usage = "[OPTION...] [FUNCTION]",
	.summary = "Show the source and instructions of hot functions, with their shares",
	.examples = "  tacho annotate                      every sampled function, hottest first\n"
		    "  tacho annotate -l -M intel parse    one function, with its hottest lines\n"
		    "  tacho annotate --percent-limit 5 --json\n",
	.options = options,
	.not_built = "--code-with-type --insn-stat --itrace --type-stat",
	.run = run,
};
