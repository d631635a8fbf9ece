/* top's table of options: mostly groups that record and report have too. */
#include "cmd/common/sampling.h"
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
		return profile_parse_graph(&request->profile, value);
	}

	const char *size = value + length + !!value[length];
	size_t digits = strspn(size, "0123456789");
	if (digits && (!size[digits] || size[digits] == ',')) {
		length += 1 + digits;
		free(way);
		TRY_ALLOC(way = strndup(value, length));
		TRY(call_graph_parse(way, graph));
	}
	return value[length] ? profile_parse_graph(&request->profile, value + length) : NULL;
}

#define S struct top_request
static const struct option further_options[] = {
	NUMBER('f', "count-filter", "N", S, profile.query.least_samples, 0, INT32_MAX,
	       "only rows with at least N samples"),
	GROUP(S, profile, profile_column_options),
	LETTER(0, "fields"),
	TEXT(0, "sym-annotate", "NAME", S, function,
	     "open the code of this function, once it has a sample"),
	GROUP(S, profile, profile_code_options),
	IGNORE_VMLINUX_OPTION(S, profile.input),
	GROUP(S, settings, branch_options),
	GROUP(S, settings, container_options),
	GROUP(S, settings, realtime_options),
	ALWAYS_SO(0, "force", NULL),
	ALWAYS_SO(0, "overwrite", NULL),
	NO_NEED(0, "num-thread-synthesize", "N", NULL),
	REFUSED('D', "dump-symtab",
		"Symbols are only looked up, and no table is kept. nm lists a file's."),
	END_OF_OPTIONS,
};

const struct option top_request_options[] = {
	GROUP(S, settings.target, target_options),
	GROUP(S, events, event_options),
	GROUP(S, settings, sampling_options),
	CALL_WITH_ALL(
		0, "call-graph", "HOW,WORD,...", parse_stacks,
		"unwind[,BYTES], fp[,FRAMES], dwarf[,BYTES] or lbr,\nthen any words of report's -g"),
	GROUP(S, settings, ring_options),
	CALL('d', "delay", "SECONDS", S, delay, parse_refresh_delay, "between refreshes (2)"),
	FLAG('z', "zero", S, zero, "start from zero at each refresh; else old samples fade"),
	NUMBER('E', "entries", "N", S, entries, 0, INT32_MAX, "show at most N rows"),
	GROUP(S, profile, profile_row_options),
	HELP("sort", "what tells rows apart, as in report (default: dso,symbol)"),
	FLAG('K', "hide_kernel_symbols", S, profile.query.excludes.kernel,
	     "leave out samples in the kernel"),
	FLAG('U', "hide_user_symbols", S, profile.query.excludes.user,
	     "leave out samples in user space"),
	GROUP(S, profile.input, filter_options),
	FLAG(0, "inline", S, inlines, "show inlined calls in stacks"),
	GROUP(S, profile.input, symbol_options),
	GROUP(S, profile.input, hybrid_options),
	GROUP(S, profile, profile_view_options),
	HELP("stdio", "print a table at each refresh (the default without a terminal)"),
	INCLUDE_UNABBREVIATED(further_options),
	END_OF_OPTIONS,
};

const char top_not_built[] = "--branch-history --stitch-lbr";

struct top_request top_request_default(const struct system *system)
{
	return (struct top_request){ .settings = RECORD_DEFAULTS,
				     .events.system = system,
				     .profile = profile_request_default(),
				     .delay = 2 * NS_PER_SECOND };
}

void top_request_release(struct top_request *request)
{
	event_list_release(&request->events);
	profile_request_release(&request->profile);
}
