#include "cmd/report/request.h"

#include "analysis/profile/parents.h"
#include "base/text.h"

static MUST_USE struct error *callers_first(void *profile, const char *value)
{
	struct query_request *query = &((struct profile_request *)profile)->query;

	(void)value;
	query->graph.callers_first = query->graph_order_given = true;
	return NULL;
}

static MUST_USE struct error *no_graph(void *profile, const char *value)
{
	(void)value;
	return profile_parse_graph(profile, "none");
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

static MUST_USE struct error *parse_parent(void *pattern, const char *text)
{
	*(const char **)pattern = text;
	return parents_check_pattern(text);
}

#define S struct report_request
const struct option report_request_options[] = {
	GROUP(S, profile.input, input_options),
	LETTER('d', "dsos"),
	GROUP(S, profile, profile_row_options),
	TEXT('F', "fields", "FIELD,...", S, profile.query.fields,
	     "the columns and the order of rows: overhead overhead_children\n"
	     "overhead_sys overhead_us overhead_guest_sys overhead_guest_us\n"
	     "sample period wait_count wait_median wait_p99 wait_max\n"
	     "latency latency_children, and\nany sort key; +FIELD adds to the usual ones"),
	FLAG(0, "wait-stats", S, profile.query.show_waits,
	     "columns for the waits of record --off-cpu: their number,\nmedian, 99th percentile and longest"),
	UNABBREVIATED("wait-stats"),
	FLAG(0, "latency", S, profile.query.latency, LATENCY_HELP),
	CALL('g', "call-graph", "[WORD,...]", S, profile, profile_parse_graph,
	     "graph|fractal|flat|folded|none, caller|callee, a threshold\n"
	     "in percent, a limit of chains, function|address|srcline,\npercent|period|count (default: graph,0.5,caller)"),
	CALL(0, "no-call-graph", NULL, S, profile, no_graph, NULL),
	CALL('G', "inverted", NULL, S, profile, callers_first, "the same as -g caller"),
	CALL('p', "parent", "REGEX", S, profile.query.parent, parse_parent,
	     "a column with the function on the stack that matches"),
	FLAG('x', "exclude-other", S, profile.query.only_with_parent,
	     "only samples that have such a parent"),
	DURATION(0, "time-quantum", S, profile.query.time_quantum, 0,
		 "the step of the key 'time' (default: 100ms)"),
	FLAG(0, "ns", S, profile.query.nanoseconds, "show that key to the nanosecond"),
	TRISTATE(0, "group", S, profile.query.group,
		 "all events side by side; groups are so unless --no-group", NULL),
	TRISTATE('b', "branch-stack", S, profile.query.branches,
		 "a row per branch; the default after 'record -b'", NULL),
	FLAG(0, "no-skip-empty", S, profile.style.show_empty, "show events without samples too"),
	FLAG(0, "mem-mode", S, profile.query.memory, "memory accesses, weighted by their latency"),
	FLAG(0, "show-ref-call-graph", S, profile.style.mark_reference_graph,
	     "mark events that have no call graph of their own"),
	FLAG(0, "show-cpu-utilization", S, profile.query.show_modes,
	     "columns with the shares in the kernel and in user code"),
	FLAG(0, "full-source-path", S, profile.query.full_source_paths,
	     "source files with their folders"),
	FLAG(0, "ignore-vmlinux", S, profile.input.symbols.no_vmlinux_search,
	     "do not look for the kernel's image"),
	ALWAYS_SO('m', "modules", "name the code of kernel modules (it always is)"),
	TEXT(0, "symbol-filter", "TEXT", S, profile.input.filter.part_of_symbol,
	     "only samples in functions whose name holds TEXT"),
	FLAG(0, "error-bars", S, profile.style.error_bars, "a 95% interval beside each share"),
	FLAG('U', "hide-unresolved", S, profile.input.filter.only_named,
	     "leave out code without a name; shares are of the rest"),
	FLAG('v', "verbose", S, profile.query.verbose,
	     "objects with their paths, functions with their addresses"),
	CALL('w', "column-widths", "WIDTH,...", S, profile.style, parse_widths,
	     "cut or widen the columns; 0 leaves one as it is"),
	SEPARATOR_OPTION(S, profile.style.separator),
	FLAG('q', "quiet", S, profile.style.quiet, "no comment lines and no notes"),
	GROUP(S, profile, profile_view_options),
	JSON_OPTION(S, json),
	GROUP(S, header, header_options),
	FLAG(0, "stats", S, stats, "only count the records of each type"),
	FLAG('D', "dump-raw-trace", S, dump, "only list every record"),
	END_OF_OPTIONS,
};

const char report_not_built[] =
	"-T --threads --addr2line --addr2line-style --asm-raw --branch-history --demangle-kernel "
	"--disable-order --group-sort-idx --ignore-callees --itrace --mmaps "
	"--percent-type --pretty --raw-trace --samples "
	"--show-on-off-events --socket-filter --stitch-lbr --switch-off --switch-on --tasks "
	"--total-cycles --gtk --unwind-style";
