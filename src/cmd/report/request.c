#include "cmd/report/request.h"

#include "analysis/profile/parents.h"
#include "cmd/report/calls.h"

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

static MUST_USE struct error *parse_parent(void *pattern, const char *text)
{
	*(const char **)pattern = text;
	return parents_check_pattern(text);
}

static const struct option_word count_layouts[] = { { "normal", false },
						    { "raw", true },
						    { NULL } };

#define S struct report_request
static const struct option further_options[] = {
	FLAG(0, "tasks", S, tasks, "only list the processes and threads, as a tree"),
	FLAG(0, "mmaps", S, mmaps, "the same, with what each process had mapped"),
	FLAG('T', "threads", S, thread_counts, "end with each thread's counts, after 'record -s'"),
	ENUM(0, "pretty", S, raw_counts, count_layouts,
	     "for -T: a line for each thread (the default), or each count"),
	CALL(0, "socket-filter", "N,...", S, profile.input.filter.sockets, parse_numbers,
	     "only samples on the CPUs of these sockets"),
	GROUP(S, profile, profile_code_options),
	ALWAYS_SO(0, "disable-order", NULL),
	REFUSED(0, "samples",
		"The browser keeps no single samples. 'tacho script -S FUNCTION' lists them all."),
	REFUSED(0, "gtk", "For a graphical view, 'tacho flame' writes a page."),
	END_OF_OPTIONS,
};

const struct option report_request_options[] = {
	GROUP(S, profile.input, input_options),
	LETTER('d', "dsos"),
	GROUP(S, profile, profile_row_options),
	GROUP(S, profile, profile_column_options),
	FLAG(0, "wait-stats", S, profile.query.show_waits,
	     "columns for the waits of record --off-cpu: their number,\nmedian, 99th percentile and longest"),
	UNABBREVIATED("wait-stats"),
	CALL(0, "calls", "[=each]", S, calls, parse_calls_report,
	     "the times of the calls of record --calls, or a row for each"),
	UNABBREVIATED("calls"),
	FLAG(0, "vs-others", S, vs_others,
	     "with --slower-than: what a slow call did more of than another"),
	UNABBREVIATED("vs-others"),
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
	IGNORE_VMLINUX_OPTION(S, profile.input),
	MODULES_OPTION,
	TEXT(0, "symbol-filter", "TEXT", S, profile.input.filter.part_of_symbol,
	     "only samples in functions whose name holds TEXT"),
	FLAG(0, "error-bars", S, profile.style.error_bars, "a 95% interval beside each share"),
	FLAG('U', "hide-unresolved", S, profile.input.filter.only_named,
	     "leave out code without a name; shares are of the rest"),
	SEPARATOR_OPTION(S, profile.style.separator),
	FLAG('q', "quiet", S, profile.style.quiet, "no comment lines and no notes"),
	GROUP(S, profile, profile_view_options),
	JSON_OPTION(S, json),
	GROUP(S, header, header_options),
	FLAG(0, "stats", S, stats, "only count the records of each type"),
	DUMP_OPTION(S, dump),
	INCLUDE_UNABBREVIATED(further_options),
	END_OF_OPTIONS,
};

const char report_not_built[] = "--branch-history --itrace --stitch-lbr --total-cycles";
