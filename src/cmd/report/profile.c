#include "cmd/report/profile.h"

#include "base/text.h"
#include "cmd/cli/values.h"
#include "cmd/common/output.h"

/* As in perf, it also replaces the threshold of an earlier -g. */
static MUST_USE struct error *parse_limit(void *settings, const char *text)
{
	struct profile_request *request = settings;

	TRY(read_percent(text, 100, &request->query.percent_limit));
	request->query.graph.threshold = request->query.percent_limit;
	return NULL;
}

enum graph_word_kind { WORD_FORM, WORD_ORDER, WORD_UNIT, WORD_VALUE };

static const struct graph_word {
	const char *text;
	enum graph_word_kind kind;
	int meaning;
} graph_words[] = {
	{ "graph", WORD_FORM, GRAPH_ABSOLUTE },
	{ "flat", WORD_FORM, GRAPH_FLAT },
	{ "fractal", WORD_FORM, GRAPH_RELATIVE },
	{ "folded", WORD_FORM, GRAPH_FOLDED },
	{ "none", WORD_FORM, GRAPH_NONE },
	{ "caller", WORD_ORDER, true },
	{ "callee", WORD_ORDER, false },
	{ "function", WORD_UNIT, GRAPH_BY_FUNCTION },
	{ "address", WORD_UNIT, GRAPH_BY_ADDRESS },
	{ "srcline", WORD_UNIT, GRAPH_BY_LINE },
	{ "percent", WORD_VALUE, SHOW_PERCENT },
	{ "period", WORD_VALUE, SHOW_PERIOD },
	{ "count", WORD_VALUE, SHOW_COUNT },
};

static void apply_graph_word(struct profile_request *request, const struct graph_word *word)
{
	if (word->kind == WORD_FORM)
		request->query.graph.form = word->meaning;
	else if (word->kind == WORD_UNIT)
		request->query.graph.unit = word->meaning;
	else if (word->kind == WORD_VALUE)
		request->style.graph_value = word->meaning;
	else
		request->query.graph.callers_first = word->meaning;
	request->query.graph_order_given |= word->kind == WORD_ORDER;
}

/* The first number is the threshold, and the second the limit. */
static MUST_USE struct error *parse_graph_word(struct profile_request *request, const char *text,
					       unsigned *numbers)
{
	struct suggestion near = { .typed = text };

	for (const struct graph_word *word = graph_words;
	     word < graph_words + COUNT_OF(graph_words); word++) {
		if (text_starts(word->text, text)) {
			apply_graph_word(request, word);
			return NULL;
		}
		suggestion_offer(&near, word->text);
	}
	TRY(refuse_if(text_equal(text, "branch"), "perf's 'branch' is not built yet"));
	if (++*numbers == 1 ? text_to_percent(text, &request->query.graph.threshold)
			    : *numbers == 2 && text_to_u64(text, &request->style.graph_limit))
		return NULL;

	struct error *error =
		error_new(ERROR_USAGE, "'%s' is no form, order, threshold or limit", text);
	return near.best ? error_explain(error, "Did you mean '%s'?", near.best)
			 : error_explain(error, "An example: -g graph,0.5,caller");
}

struct error *profile_parse_graph(void *settings, const char *list)
{
	struct profile_request *request = settings;
	unsigned numbers = 0;

	request->query.graph_asked = true;
	for (const char *at = list; at && *(at += strspn(at, ","));) {
		AUTO_FREE char *word = strndup(at, strcspn(at, ","));

		TRY_ALLOC(word);
		TRY(parse_graph_word(request, word, &numbers));
		at += strlen(word);
	}
	return NULL;
}

/* For ~/.perfconfig, which holds for recordings without stacks too. */
static MUST_USE struct error *parse_usual_graph(void *settings, const char *list)
{
	struct profile_request *request = settings;
	bool was_asked = request->query.graph_asked;
	struct error *error = profile_parse_graph(request, list);

	request->query.graph_asked = was_asked;
	return error;
}

static MUST_USE struct error *parse_widths(void *settings, const char *list)
{
	enum { WIDEST = 4096 };
	struct report_style *style = settings;
	const char *at = list;

	memset(style->widths, 0, sizeof(style->widths));
	style->widths_given = true;
	for (size_t i = 0; i < COUNT_OF(style->widths); i++) {
		uint64_t width;

		at = strchr(list, '.') ? NULL : text_scan_scaled(at, 1, &width);
		if (!at || width > WIDEST || (*at && *at != ','))
			break;
		style->widths[i] = (uint16_t)width;
		if (!*at++)
			return NULL;
	}
	return error_new(ERROR_USAGE,
			 "'%s' is not a list of up to %d widths from 0 to %d\n"
			 "An example: -w 0,10,20,40. A column of width 0 is as wide as it needs.",
			 list, MAX_COLUMNS, WIDEST);
}

static const struct option_word percent_types[] = {
	{ "local-period", 0 },
	{ "local-hits", PERCENT_BY_SAMPLES },
	{ "global-period", PERCENT_OF_EVENT },
	{ "global-hits", PERCENT_OF_EVENT | PERCENT_BY_SAMPLES },
	{ NULL },
};

#define S struct profile_request
const struct option profile_row_options[] = {
	OPTION_ROW(
		OPTION_TEXT, 's', "sort", "KEY,...",
		"what tells rows apart (default: comm,dso,symbol); a tracepoint's\nfield, or any of these:",
		FIELD_OF_TYPE(S, query.sort, const char *), .more_help = sort_keys_help),
	FLAG(0, "children", S, query.children,
	     "with stacks, add callees to their callers (the default)"),
	FLAG('H', "hierarchy", S, query.hierarchy, "nest the rows, one sort key a level"),
	CALL_WITH_ALL(0, "percent-limit", "PERCENT", parse_limit,
		      "leave out rows and call chains below this share"),
	CALL_WITH_ALL(0, "usual-call-graph", "WORD,...", parse_usual_graph, NULL),
	UNABBREVIATED("usual-call-graph"),
	PERCENTAGE_OPTION(S, query.relative),
	FLAG('n', "show-nr-samples", S, query.show_samples, "a column with the number of samples"),
	FLAG(0, "show-total-period", S, query.show_period,
	     "a column with the sum of their periods"),
	FLAG(0, "raw-trace", S, query.raw_trace, "the values of tracepoints as they are stored"),
	UNABBREVIATED("raw-trace"),
	NUMBER(0, "group-sort-idx", "N", S, query.sorting_event, 0, INT32_MAX,
	       "order the rows of a group by its Nth event, from 0"),
	UNABBREVIATED("group-sort-idx"),
	END_OF_OPTIONS,
};

const struct option profile_column_options[] = {
	TEXT('F', "fields", "FIELD,...", S, query.fields,
	     "the columns and the order of rows: overhead overhead_children\n"
	     "overhead_sys overhead_us overhead_guest_sys overhead_guest_us\n"
	     "sample period wait_count wait_median wait_p99 wait_max\n"
	     "latency latency_children weight1 weight2 weight3 op cache\n"
	     "memory dtlb, and any sort key; +FIELD adds to the usual ones"),
	TRISTATE(0, "group", S, query.group,
		 "all events side by side; groups are so unless --no-group", NULL),
	FLAG('v', "verbose", S, query.verbose,
	     "objects with their paths, functions with their addresses"),
	CALL('w', "column-widths", "WIDTH,...", S, style, parse_widths,
	     "cut or widen the columns; 0 leaves one as it is"),
	END_OF_OPTIONS,
};

const struct option profile_code_options[] = {
	ENUM(0, "percent-type", S, percent_type, percent_types,
	     "an instruction's share: of the function (the default) or of\nall; of periods (the default) or of samples"),
	FLAG(0, "asm-raw", S, code_style.show_encoding, "show the bytes of each instruction"),
	END_OF_OPTIONS,
};

const struct option profile_view_options[] = {
	FLAG(0, "stdio", S, stdio, "plain text (the default without a terminal)"),
	FLAG(0, "tui", S, tui, "the browser (the default on a terminal)"),
	GROUP(S, color, color_options),
	TEXT(0, "objdump", "PROGRAM", S, annotator.disassembler.program,
	     "the disassembler: GNU's or LLVM's objdump"),
	TEXT('M', "disassembler-style", "STYLE", S, annotator.disassembler.style,
	     "its style, such as intel"),
	FLAG(0, "no-source", S, annotator.no_source, "annotate without source text"),
	TEXT(0, "prefix", "DIR", S, annotator.sources.prefix, "look for source files under DIR"),
	NUMBER(0, "prefix-strip", "N", S, annotator.sources.strip, 0, INT32_MAX,
	       "and leave out the first N folders of their paths"),
	END_OF_OPTIONS,
};

struct profile_request profile_request_default(void)
{
	return (struct profile_request){
		.query = { .children = true, .graph = { .form = GRAPH_ABSOLUTE, .threshold = 0.5 } }
	};
}

void profile_request_release(struct profile_request *request)
{
	pipeline_options_release(&request->input);
	annotator_release(&request->annotator);
}
