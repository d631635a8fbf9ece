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
