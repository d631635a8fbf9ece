/* tacho mem report: report --mem-mode, with the options and defaults of `perf mem`. */
#include "base/text.h"
#include "cmd/mem/mem.h"
#include "cmd/report/request.h"
#include "perfdata/data_source.h"

struct mem_report_settings {
	struct report_request report;
	struct memory_request kinds;
	bool physical, page_size;
};

static void mem_report_settings_release(struct mem_report_settings *settings)
{
	report_request_release(&settings->report);
}

static MUST_USE struct error *parse_separator(void *request, const char *text)
{
	char *words[] = { "--field-separator", (char *)text, NULL };
	struct parsed parsed;

	return options_parse(&command_report.syntax, words, request, &parsed);
}

static MUST_USE struct error *refuse_dump(void *unused, const char *value)
{
	(void)unused;
	(void)value;
	return error_explain(error_new(ERROR_USAGE, "perf's option is not built yet"),
			     "'tacho script -F +addr,+weight,+data_src' lists each access.");
}

static MUST_USE struct error *refuse_types(void *unused, const char *value)
{
	(void)unused;
	(void)value;
	return error_explain(error_new(ERROR_USAGE, "perf's option is not built yet"),
			     "'-s symbol_daddr' shows the variables.");
}

/* These come after report's options, and so take over the letters that differ. */
#define S struct mem_report_settings
static const struct option own_options[] = {
	CALL('t', "type", "load,store", S, kinds, mem_parse_type, "only these accesses"),
	FLAG('p', "phys-data", S, physical, "a column with the physical address"),
	FLAG(0, "data-page-size", S, page_size, "a column with the size of the data's page"),
	CALL('x', NULL, "TEXT", S, report, parse_separator, "part the columns by TEXT"),
	CALL('D', "dump-raw-samples", NULL, S, report, refuse_dump, NULL),
	CALL('T', "type-profile", NULL, S, report, refuse_types, NULL),
	END_OF_OPTIONS,
};

static const struct option all_options[] = {
	TABLE(S, report, report_request_options),
	{ OPTION_TABLE, .table = own_options },
	END_OF_OPTIONS,
};
#undef S

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(mem_report_settings) settings = { .report = report_request_default() };
	struct report_request *report = &settings.report;
	struct syntax syntax = command_mem_report.syntax;
	SCOPED(buffer) help = { 0 };
	AUTO_FREE char *sort = NULL;
	struct parsed parsed;

	report->query.memory = report->query.show_samples = true;
	syntax.options = all_options;
	TRY(options_parse(&syntax, invocation->arguments, &settings, &parsed));
	if (parsed.wants_help) {
		options_help(&command_mem_report.syntax, &help);
		return print_paged(invocation, &help);
	}
	report->query.excludes.unless_operation = (settings.kinds.loads ? DATA_SOURCE_LOAD : 0) |
						  (settings.kinds.stores ? DATA_SOURCE_STORE : 0);
	if (settings.physical || settings.page_size) {
		report->query.sort = sort =
			text_format("%s%s%s", report->query.sort ? report->query.sort : "+",
				    settings.physical ? ",phys_daddr" : "",
				    settings.page_size ? ",data_page_size" : "");
		TRY_ALLOC(sort);
	}
	return report_request_run(report, invocation);
}

const struct command command_mem_report = {
	.syntax = {
		.name = "mem report",
		.usage = "[OPTION...]",
		.summary = "Show which memory accesses waited, on what data and for how long.\n"
			   "It also takes the options of 'tacho report'",
		.examples = "  tacho mem report\n"
			    "  tacho mem report -t load -s mem,symbol      slow loads, by level and function\n"
			    "  tacho mem report -s dcacheline,snoop        cache lines that CPUs fight over\n",
		.options = own_options,
		.not_built = report_not_built,
	},
	.run = run,
	.borrowed = all_options,
};
