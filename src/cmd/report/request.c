#include "cmd/report/request.h"

#include "analysis/profile/parents.h"
#include "base/text.h"
#include "cmd/common/annotator.h"

/* As in perf, it also replaces the threshold of an earlier -g. */
struct error *report_parse_limit(void *settings, const char *text)
{
	struct report_request *request = settings;

	TRY(input_parse_percent(&request->query.percent_limit, text));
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

static void apply_graph_word(struct report_request *request, const struct graph_word *word)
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
static MUST_USE struct error *parse_graph_word(struct report_request *request, const char *text,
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
	if (text_equal(text, "branch"))
		return error_new(ERROR_USAGE, "perf's 'branch' is not built yet");
	if (++*numbers == 1 ? text_to_percent(text, &request->query.graph.threshold)
			    : *numbers == 2 && text_to_u64(text, &request->style.graph_limit))
		return NULL;

	struct error *error =
		error_new(ERROR_USAGE, "'%s' is no form, order, threshold or limit", text);
	return near.best ? error_explain(error, "Did you mean '%s'?", near.best)
			 : error_explain(error, "An example: -g graph,0.5,caller");
}

struct error *report_parse_graph(void *settings, const char *list)
{
	struct report_request *request = settings;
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

static MUST_USE struct error *callers_first(void *request, const char *value)
{
	(void)value;
	apply_graph_word(request, &(struct graph_word){ .kind = WORD_ORDER, .meaning = true });
	return NULL;
}

static MUST_USE struct error *no_graph(void *request, const char *value)
{
	(void)value;
	return report_parse_graph(request, "none");
}

struct error *choose_yes(void *choice, const char *value)
{
	(void)value;
	*(enum choice *)choice = CHOICE_YES;
	return NULL;
}

struct error *choose_no(void *choice, const char *value)
{
	(void)value;
	*(enum choice *)choice = CHOICE_NO;
	return NULL;
}

struct error *report_parse_percentage(void *relative, const char *text)
{
	*(bool *)relative = text_equal(text, "relative");
	return *(bool *)relative || text_equal(text, "absolute")
		       ? NULL
		       : error_new(ERROR_USAGE, "'%s' is neither 'relative' nor 'absolute'", text);
}

struct error *report_parse_separator(void *separator, const char *text)
{
	if (!*text || *text == '.')
		return error_new(
			ERROR_USAGE,
			"a separator cannot be empty, or the dot that stands for it in names");
	*(const char **)separator = text;
	return NULL;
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
	return error_explain(
		error_new(ERROR_USAGE, "'%s' is not a list of up to %d widths from 0 to %d", list,
			  MAX_COLUMNS, WIDEST),
		"An example: -w 0,10,20,40. A column of width 0 is as wide as it needs.");
}

static MUST_USE struct error *parse_parent(void *pattern, const char *text)
{
	*(const char **)pattern = text;
	return parents_check_pattern(text);
}

static MUST_USE struct error *parse_quantum(void *quantum, const char *text)
{
	static const struct {
		const char *name;
		uint64_t nanoseconds;
	} units[] = {
		{ "s", NS_PER_SECOND }, { "ms", NS_PER_MS }, { "us", NS_PER_US }, { "ns", 1 }
	};

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		const char *end = text_scan_scaled(text, units[i].nanoseconds, quantum);

		if (end && text_equal(end, units[i].name) && *(uint64_t *)quantum)
			return NULL;
	}
	return error_new(ERROR_USAGE, "'%s' is not a time such as 10ms, in s, ms, us or ns", text);
}

#define SETTINGS struct report_request

const struct option report_request_options[] = {
	CALL('d', NULL, "NAME,...", SETTINGS, input.filter.dsos, input_parse_names, NULL),
	TABLE(SETTINGS, input, input_options),
	TEXT('s', "sort", "KEY,...", SETTINGS, query.sort,
	     "what tells rows apart (default: comm,dso,symbol):\n"
	     "comm pid tid tgid cpu run time dso symbol symoff srcline\n"
	     "srcfile parent; "
	     "tracepoints: trace, or a field's name;\n"
	     "branches: dso_from dso_to symbol_from symbol_to addr_from\n"
	     "addr_to srcline_from srcline_to mispredict cycles in_tx abort;\n"
	     "memory: mem snoop tlb locked blocked symbol_daddr dso_daddr\n"
	     "dcacheline phys_daddr data_page_size code_page_size\n"
	     "local_weight local_ins_lat local_retire_lat"),
	TEXT('F', "fields", "FIELD,...", SETTINGS, query.fields,
	     "the columns and the order of rows: overhead overhead_children\n"
	     "overhead_sys overhead_us overhead_guest_sys overhead_guest_us\n"
	     "sample period, and any sort key; +FIELD adds to the usual ones"),
	FLAG(0, "children", SETTINGS, query.children,
	     "add the time of callees to their callers (the default)"),
	{ OPTION_CALL_MAYBE, 'g', "call-graph", "WORD,...",
	  "graph|fractal|flat|folded|none, caller|callee, a threshold\n"
	  "in percent, a limit of chains, function|address|srcline,\npercent|period|count (default: graph,0.5,caller)",
	  .parse = report_parse_graph },
	{ OPTION_CALL, 0, "no-call-graph", .parse = no_graph },
	{ OPTION_CALL, 'G', "inverted", NULL, "the same as -g caller", .parse = callers_first },
	CALL('p', "parent", "REGEX", SETTINGS, query.parent, parse_parent,
	     "a column with the function on the stack that matches"),
	FLAG('x', "exclude-other", SETTINGS, query.only_with_parent,
	     "only samples that have such a parent"),
	CALL(0, "time-quantum", "TIME", SETTINGS, query.time_quantum, parse_quantum,
	     "the step of the key 'time' (default: 100ms)"),
	FLAG(0, "ns", SETTINGS, query.nanoseconds, "show that key to the nanosecond"),
	FLAG('H', "hierarchy", SETTINGS, query.hierarchy, "nest the rows, one sort key a level"),
	{ OPTION_CALL, 0, "percent-limit", "PERCENT",
	  "leave out rows and call chains below this share", .parse = report_parse_limit },
	CALL(0, "percentage", "relative|absolute", SETTINGS, query.relative,
	     report_parse_percentage, "shares of what the filters select, or of all (the default)"),
	CALL(0, "group", NULL, SETTINGS, query.group, choose_yes,
	     "all events side by side; groups are so unless --no-group"),
	CALL(0, "no-group", NULL, SETTINGS, query.group, choose_no, NULL),
	CALL('b', "branch-stack", NULL, SETTINGS, query.branches, choose_yes,
	     "a row per branch; the default after 'record -b'"),
	CALL(0, "no-branch-stack", NULL, SETTINGS, query.branches, choose_no, NULL),
	FLAG(0, "no-skip-empty", SETTINGS, style.show_empty, "show events without samples too"),
	FLAG(0, "mem-mode", SETTINGS, query.memory, "memory accesses, weighted by their latency"),
	FLAG(0, "show-ref-call-graph", SETTINGS, style.mark_reference_graph,
	     "mark events that have no call graph of their own"),
	FLAG('n', "show-nr-samples", SETTINGS, query.show_samples,
	     "a column with the number of samples"),
	FLAG(0, "show-total-period", SETTINGS, query.show_period,
	     "a column with the sum of their periods"),
	FLAG(0, "show-cpu-utilization", SETTINGS, query.show_modes,
	     "columns with the shares in the kernel and in user code"),
	FLAG(0, "full-source-path", SETTINGS, query.full_source_paths,
	     "source files with their folders"),
	FLAG(0, "ignore-vmlinux", SETTINGS, input.names.no_vmlinux_search,
	     "do not look for the kernel's image"),
	CALL('m', "modules", NULL, SETTINGS, input, accept_default,
	     "name the code of kernel modules (it always is)"),
	TEXT(0, "symbol-filter", "TEXT", SETTINGS, input.filter.part_of_symbol,
	     "only samples in functions whose name holds TEXT"),
	FLAG(0, "error-bars", SETTINGS, style.error_bars, "a 95% interval beside each share"),
	FLAG('U', "hide-unresolved", SETTINGS, input.filter.only_named,
	     "leave out code without a name; shares are of the rest"),
	FLAG('v', "verbose", SETTINGS, query.verbose,
	     "objects with their paths, functions with their addresses"),
	CALL('w', "column-widths", "WIDTH,...", SETTINGS, style, parse_widths,
	     "cut or widen the columns; 0 leaves one as it is"),
	CALL('t', "field-separator", "TEXT", SETTINGS, style.separator, report_parse_separator,
	     "part the columns by TEXT"),
	FLAG('q', "quiet", SETTINGS, style.quiet, "no comment lines and no notes"),
	FLAG(0, "stdio", SETTINGS, stdio, "plain text (the default without a terminal)"),
	FLAG(0, "tui", SETTINGS, tui, "the browser (the default on a terminal)"),
	TABLE(SETTINGS, annotator, annotator_options),
	TABLE(SETTINGS, color, color_options),
	FLAG(0, "json", SETTINGS, json, "one JSON document"),
	FLAG(0, "header", SETTINGS, header, "start with what the recording says about itself"),
	FLAG(0, "header-only", SETTINGS, header_only, "show only that"),
	FLAG('I', "show-info", SETTINGS, extended_header, "add the machine's topology to it"),
	FLAG(0, "stats", SETTINGS, stats, "only count the records of each type"),
	FLAG('D', "dump-raw-trace", SETTINGS, dump, "only list every record"),
	END_OF_OPTIONS,
};

const char report_not_built[] =
	"-T --threads --addr2line --addr2line-style --asm-raw --branch-history --demangle-kernel "
	"--disable-order --group-sort-idx --ignore-callees --itrace --latency --mmaps "
	"--parallelism --percent-type --pretty --raw-trace --samples "
	"--show-on-off-events --socket-filter --stitch-lbr --switch-off --switch-on --tasks "
	"--total-cycles --gtk --unwind-style";

struct report_request report_request_default(void)
{
	return (struct report_request){
		.query = { .children = true, .graph = { .form = GRAPH_ABSOLUTE, .threshold = 0.5 } }
	};
}
