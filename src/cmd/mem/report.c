/* tacho mem report: report --mem-mode, with the options and defaults of `perf mem`. */
#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "cmd/mem/mem.h"
#include "cmd/report/request.h"
#include "perfdata/data_source.h"
#include "view/mem/listing.h"

struct mem_report_settings {
	struct report_request report;
	enum mem_type type;
	bool physical, page_size, lists, by_type;
};

DEFINE_RELEASE(mem_report_settings, report_request, report)

#define S struct mem_report_settings
static const struct option options[] = {
	ENUM('t', "type", S, type, mem_types, "only these accesses"),
	FLAG('p', "phys-data", S, physical, "a column with the physical address"),
	FLAG(0, "data-page-size", S, page_size, "a column with the size of the data's page"),
	FLAG('D', "dump-raw-samples", S, lists, "only list every access"),
	FLAG('T', "type-profile", S, by_type, "a column with the type of the data"),
	BORROW(S, report, report_request_options),
	LETTER(0, "parent"),
	LETTER(0, "threads"),
	LETTER(0, "exclude-other"),
	LETTER(0, "dump-raw-trace"),
	LETTER('x', "field-separator"),
	HELP("field-separator", "part the columns by TEXT"),
	END_OF_OPTIONS,
};

static MUST_USE struct error *list_accesses(struct mem_report_settings *settings,
					    struct invocation *invocation)
{
	struct profile_request *profile = &settings->report.profile;
	struct access_listing listing = { .separator = profile->style.separator,
					  .operations = profile->query.excludes.unless_operation,
					  .physical = settings->physical,
					  .page_size = settings->page_size };
	AUTO(pipeline) *pipeline = NULL;

	TRY(refuse_if(settings->report.json, "-D is for text, and cannot be combined with --json"));
	TRY(refuse_if(settings->by_type,
		      "-D has no column of types, and cannot be combined with -T"));
	profile->input.stream.ordered = true;
	TRY(input_open(&profile->input, invocation, &pipeline));
	TRY(need_accesses(pipeline_recording(pipeline)));
	terminal_page(invocation->terminal);
	TRY(view_access_listing(pipeline, &listing, STDOUT_FILENO));
	explain_caveats(pipeline, &invocation->notes);
	return NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(mem_report_settings) settings = { .report.profile = profile_request_default() };
	struct query_request *query = &settings.report.profile.query;
	AUTO_FREE char *sort = NULL;

	query->memory = query->show_samples = true;
	TRY(parse_arguments(invocation, &settings));
	query->excludes.unless_operation = (settings.type & MEM_LOADS ? DATA_SOURCE_LOAD : 0) |
					   (settings.type & MEM_STORES ? DATA_SOURCE_STORE : 0);
	if (settings.lists)
		return list_accesses(&settings, invocation);
	if (settings.by_type && !query->sort)
		query->sort = "mem,snoop,tlb";
	if (settings.physical || settings.page_size || settings.by_type) {
		query->sort = sort = text_format("%s%s%s%s", query->sort ? query->sort : "+",
						 settings.by_type ? ",type" : "",
						 settings.physical ? ",phys_daddr" : "",
						 settings.page_size ? ",data_page_size" : "");
		TRY_ALLOC(sort);
	}
	return report_request_run(&settings.report, invocation);
}

const struct command command_mem_report = {
	.name = "mem report",
	.usage = "[OPTION...]",
	.summary = "Show which memory accesses waited, on what data and for how long.\n"
		   "It also takes the options of 'tacho report'",
	.examples =
		"  tacho mem report\n"
		"  tacho mem report -t load -s mem,symbol      slow loads, by level and function\n"
		"  tacho mem report -s dcacheline,snoop        cache lines that CPUs fight over\n",
	.options = options,
	.not_built = report_not_built,
	.run = run,
};
