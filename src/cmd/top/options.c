#include "base/text.h"
#include "cmd/common/annotator.h"
#include "cmd/common/record_values.h"
#include "cmd/common/target.h"
#include "cmd/top/top.h"

/* How stacks are taken may come first, with its size. The other words are report's. */
static MUST_USE struct error *parse_stacks(void *settings, const char *value)
{
	struct top_request *request = settings;
	struct call_graph *graph = &request->settings.sampling.call_graph;
	size_t length = strcspn(value, ",");
	AUTO_FREE char *way = strndup(value, length);

	TRY_ALLOC(way);

	AUTO(error) *no_way = call_graph_parse(way, graph);
	if (no_way) {
		TRY(parse_call_graph(graph, NULL));
		return report_parse_graph(&request->report, value);
	}

	const char *size = value + length + !!value[length];
	size_t digits = strspn(size, "0123456789");
	if (digits && (!size[digits] || size[digits] == ',')) {
		length += 1 + digits;
		free(way);
		TRY_ALLOC(way = strndup(value, length));
		TRY(call_graph_parse(way, graph));
	}
	return value[length] ? report_parse_graph(&request->report, value + length) : NULL;
}

#define T struct top_request
#define INPUT(field) report.input.field

const struct option top_request_options[] = {
	TABLE(T, settings.target, target_options),
	CALL('e', "event", "EVENTS", T, events, parse_events,
	     "what to sample; 'tacho list' shows the names"),
	CALL(0, "filter", "EXPRESSION", T, events, parse_event_filter,
	     "for the tracepoints of the -e before it"),
	CALL('F', "freq", "HZ", T, settings.sampling.frequency, parse_frequency,
	     "samples a second, or 'max' (4000; 1000 when unwinding)"),
	NUMBER('c', "count", "N", T, settings.sampling.period, 1, INT64_MAX,
	       "one sample every N events"),
	CALL('g', NULL, NULL, T, settings.sampling.call_graph, parse_call_graph,
	     "take stacks, and show callers and callees"),
	{ OPTION_CALL, 0, "call-graph", "HOW,WORD,...",
	  "unwind[,BYTES], fp[,FRAMES], dwarf[,BYTES] or lbr,\nthen any words of report's -g",
	  .parse = parse_stacks },
	CALL('m', "mmap-pages", "SIZE", T, settings.ring_size, parse_ring_size,
	     "each CPU's buffer, in pages or as 4M"),
	NUMBER(0, "proc-map-timeout", "MS", T, settings.map_timeout_ms, 0, INT32_MAX,
	       "for reading one process's mappings (500)"),
	FLAG(0, "no-bpf-event", T, settings.sampling.no_bpf,
	     "do not name BPF programs as they load"),

	CALL('d', "delay", "SECONDS", T, delay, parse_refresh_delay, "between refreshes (2)"),
	CALL(0, "duration", "TIME", T, settings.duration, parse_duration,
	     "stop after this long: 500ms, 10s, 5m"),
	FLAG('z', "zero", T, zero, "start from zero at each refresh; else old samples fade"),
	NUMBER('E', "entries", "N", T, entries, 0, INT32_MAX, "show at most N rows"),
	TEXT('s', "sort", "KEY,...", T, report.query.sort,
	     "what tells rows apart, as in report (default: dso,symbol)"),
	FLAG(0, "children", T, report.query.children,
	     "with stacks, add callees to their callers (the default)"),
	FLAG('H', "hierarchy", T, report.query.hierarchy, "nest the rows, one sort key a level"),
	CALL(0, "percent-limit", "PERCENT", T, report, report_parse_limit,
	     "leave out rows and call chains below this share"),
	CALL(0, "percentage", "relative|absolute", T, report.query.relative,
	     report_parse_percentage, "shares of what the filters select, or of all (the default)"),
	FLAG('K', "hide_kernel_symbols", T, report.query.excludes.kernel,
	     "leave out samples in the kernel"),
	FLAG('U', "hide_user_symbols", T, report.query.excludes.user,
	     "leave out samples in user space"),
	CALL(0, "comms", "NAME,...", T, INPUT(filter.comms), input_parse_names,
	     "only samples of these commands"),
	CALL(0, "dsos", "NAME,...", T, INPUT(filter.dsos), input_parse_names,
	     "only samples in these programs and libraries"),
	CALL(0, "symbols", "NAME,...", T, INPUT(filter.symbols), input_parse_names,
	     "only samples in these functions"),
	FLAG('n', "show-nr-samples", T, report.query.show_samples,
	     "a column with the number of samples"),
	FLAG(0, "show-total-period", T, report.query.show_period,
	     "a column with the sum of their periods"),
	NUMBER(0, "max-stack", "N", T, INPUT(max_stack), 1, INT32_MAX,
	       "use at most N frames of each stack"),
	FLAG(0, "inline", T, inlines, "show inlined calls in stacks"),
	FLAG(0, "no-demangle", T, INPUT(no_demangle),
	     "show C++ and Rust names as the linker has them"),
	TEXT(0, "kallsyms", "FILE", T, INPUT(names.kallsyms),
	     "take kernel symbols from this copy of /proc/kallsyms"),
	TEXT('k', "vmlinux", "FILE", T, INPUT(names.vmlinux),
	     "take kernel symbols from this image"),
	TABLE(T, report.annotator, annotator_options),
	FLAG(0, "stdio", T, report.stdio,
	     "print a table at each refresh (the default without a terminal)"),
	FLAG(0, "tui", T, report.tui, "the browser (the default on a terminal)"),
	TABLE(T, report.color, color_options),
	END_OF_OPTIONS,
};

const char top_not_built[] =
	"-b --branch-any -j --branch-filter -D --dump-symtab -f --count-filter -r --realtime -v --verbose "
	"-w --column-widths --addr2line --all-cgroups --asm-raw --branch-history --demangle-kernel --fields --force "
	"--group --group-sort-idx --ignore-callees --ignore-vmlinux --namespaces --num-thread-synthesize --overwrite "
	"--raw-trace --show-on-off-events --stitch-lbr --switch-off --switch-on --sym-annotate";

struct top_request top_request_default(const struct system *system)
{
	return (struct top_request){ .settings = RECORD_DEFAULTS,
				     .events.system = system,
				     .report = report_request_default(),
				     .delay = 2 * NS_PER_SECOND };
}

void top_request_release(struct top_request *request)
{
	event_list_release(&request->events);
	report_request_release(&request->report);
}
