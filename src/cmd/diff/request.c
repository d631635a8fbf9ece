#include "cmd/diff/request.h"

#include "base/text.h"
#include "cmd/common/output.h"

static MUST_USE struct error *parse_weights(const char *text, double *weights)
{
	for (size_t i = 0; i < 2; i++) {
		bool negative = text && *text && text[1] == '-';
		uint64_t whole = 0;

		if (text && *text == ":,"[i] &&
		    text[1 + negative + strspn(text + 1 + negative, "0123456789")] != '.')
			text = text_scan_scaled(text + 1 + negative, 1, &whole);
		else
			text = NULL;
		weights[i] = negative ? -(double)whole : (double)whole;
	}
	return text && !*text
		       ? NULL
		       : error_new(
				 ERROR_USAGE,
				 "wdiff needs two whole numbers, the baseline's weight first: wdiff:1,2");
}

static MUST_USE struct error *parse_computation(void *field, const char *text)
{
	struct comparison_query *query = field;
	const char *weighted = computation_name(COMPUTE_WDIFF);

	if (text_starts(text, weighted)) {
		query->computation = COMPUTE_WDIFF;
		return parse_weights(text + strlen(weighted), query->weights);
	}
	for (enum computation computation = 0; computation < COMPUTE_WDIFF; computation++)
		if (text_equal(text, computation_name(computation))) {
			query->computation = computation;
			return NULL;
		}
	TRY(refuse_if(text_equal(text, "cycles"), "perf's 'cycles' is not built yet"));
	return error_new(ERROR_USAGE, "'%s' is not cost, delta, delta-abs, ratio or wdiff:W1,W2",
			 text);
}

static MUST_USE struct error *take_file(void *settings, const char *path)
{
	struct diff_request *request = settings;

	TRY_ALLOC(vec_push(&request->files, (struct diff_file){ path, request->versus }));
	return NULL;
}

#define S struct diff_request

const struct option diff_request_options[] = {
	COUNTER(0, "vs", S, versus,
		"the files before this are runs of the baseline,\nand those after it runs of the new version"),
	PERCENT(0, "fail-above", S, gate.cost, UINT64_MAX,
		"exit with 2 if the total or a row is judged slower,\nand by more than this much of its own cost"),
	PERCENT(0, "fail-elapsed-above", S, gate.elapsed, UINT64_MAX,
		"the same for the time that the commands took"),
	UNABBREVIATED("fail-elapsed-above"),
	CALL('c', "compute", "cost|delta|delta-abs|ratio|wdiff:W1,W2", S, query, parse_computation,
	     "cost, the default, gives verdicts; the others are perf's"),
	TEXT('s', "sort", "KEY,...", S, query.sort,
	     "what tells rows apart (default: dso,symbol): comm dso symbol\nsymoff srcline srcfile cpu, and others of 'tacho report'"),
	NUMBER('o', "order", "N", S, query.order, 0, MAX_SIDES - 1,
	       "rank by the Nth comparison (1), or with 0 by the baseline"),
	FLAG('b', "baseline-only", S, query.baseline_only,
	     "only rows that the baseline and another side both have"),
	PERCENT(0, "percent-limit", S, query.percent_limit, 100,
		"leave out rows below this share on all sides"),
	NAME_FILTER_OPTIONS(S, query),
	LETTER('C', "comms"),
	LETTER('d', "dsos"),
	LETTER('S', "symbols"),
	PERCENTAGE_OPTION(S, query.relative),
	TEXT(0, "time", "SPAN", S, times,
	     "only samples in +1,+2.5 (seconds from the start),\nSTART,STOP (on the clock), 10%/2 or 0%-25%;\nSPAN:SPAN gives each file its own"),
	GROUP(S, input, input_common_options),
	FLAG('p', "period", S, style.show_period, "columns with the sums of periods"),
	FLAG('F', "formula", S, style.show_formula,
	     "a column that shows how each figure is computed"),
	SEPARATOR_OPTION(S, style.separator),
	HELP("field-separator", "part the columns by TEXT, and give costs without units"),
	FLAG('v', "verbose", S, style.show_files, "list the files and their runs"),
	FLAG('q', "quiet", S, style.quiet, "no comment lines and no notes"),
	GROUP(S, color, color_options),
	JSON_OPTION(S, json),
	MODULES_OPTION,
	UNABBREVIATED("modules"),
	DUMP_OPTION(S, dump),
	UNABBREVIATED("dump-raw-trace"),
	EACH_FILE(take_file),
	END_OF_OPTIONS,
};

const char diff_not_built[] = "--cycles-hist --stream";

struct diff_request diff_request_default(void)
{
	return (struct diff_request){ .default_paths = { "perf.data.old", "perf.data" },
				      .query.order = 1,
				      .input.stream.exits = true,
				      .gate = { -1, -1 } };
}

void diff_request_release(struct diff_request *request)
{
	pipeline_options_release(&request->input);
	vec_release(&request->files);
	textset_release(&request->query.comms);
	textset_release(&request->query.dsos);
	textset_release(&request->query.symbols);
}
