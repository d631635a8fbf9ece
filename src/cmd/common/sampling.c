#include "cmd/common/sampling.h"

#include "base/text.h"
#include "cmd/cli/command.h"
#include "cmd/cli/values.h"
#include "events/events.h"
#include "record/session/settings.h"

static MUST_USE struct error *parse_frequency(void *field, const char *value)
{
	uint64_t *frequency = field;

	if (text_equal(value, "max"))
		*frequency = FREQUENCY_HIGHEST;
	else if (!text_to_u64(value, frequency) || !*frequency || *frequency > INT32_MAX)
		return error_new(ERROR_USAGE,
				 "'%s' is neither a number of samples a second nor 'max'", value);
	return NULL;
}

static MUST_USE struct error *read_ring_size(const char *value, uint64_t *size)
{
	uint64_t page = (uint64_t)getpagesize(), wanted;

	if (!read_size(value, page, &wanted) || !wanted || wanted > 2048 * MIB)
		return error_new(
			ERROR_USAGE,
			"'%s' is neither a number of pages nor a size such as 4M, up to 2G", value);
	for (*size = page; *size < wanted;)
		*size *= 2;
	return NULL;
}

/* A size after a comma is for hardware traces, whose events are refused by their own names. */
static MUST_USE struct error *parse_ring_size(void *field, const char *value)
{
	const char *comma = strchr(value, ',');
	uint64_t unused;

	if (!comma)
		return read_ring_size(value, field);

	AUTO_FREE char *first = strndup(value, (size_t)(comma - value));
	TRY_ALLOC(first);
	TRY(read_ring_size(comma + 1, &unused));
	return *first ? read_ring_size(first, field) : NULL;
}

static MUST_USE struct error *parse_events(void *field, const char *value)
{
	return events_parse(field, value);
}

static MUST_USE struct error *parse_event_filter(void *field, const char *value)
{
	return events_add_filter(field, value);
}

struct error *parse_call_graph(void *field, const char *value)
{
	struct call_graph *graph = field;

	if (value)
		return call_graph_parse(value, graph);
	if (graph->mode == CALL_GRAPH_NONE)
		graph->mode = CALL_GRAPH_BEST;
	return NULL;
}

struct error *fall_back_to_clock(const struct sampling *sampling, struct event_list *events,
				 struct notes *notes)
{
	bool replaced = false;

	/* No clock has branch records, and the error should be about what was asked for. */
	if (sampling->branches || sampling->call_graph.mode == CALL_GRAPH_LBR)
		return NULL;
	TRY(events_replace_missing_cycles(events, &replaced));
	if (replaced)
		notes_add(
			notes,
			"the cycles event is not supported here, so cpu-clock is sampled instead\n"
			"Periods are nanoseconds. 'tacho doctor' says why there are no counters.");
	return NULL;
}

static MUST_USE struct error *choose_branches(void *field, const char *value)
{
	TRY(refuse_if(*(uint64_t *)field, "give -b or -j once, with all filters in one list"));
	return branch_filter_parse(value ? value : "any", field);
}

#define SHORTEST_DELAY (100 * NS_PER_MS)
#define LONGEST_DELAY (86400 * NS_PER_SECOND)

struct error *parse_refresh_delay(void *field, const char *value)
{
	uint64_t *delay = field;

	if (!read_duration(value, NS_PER_SECOND, delay) || *delay > LONGEST_DELAY)
		return error_new(ERROR_USAGE, "'%s' is not a number of seconds, up to a day",
				 value);
	*delay = MAX(*delay, SHORTEST_DELAY);
	return NULL;
}

const struct option event_options[] = {
	CALL_WITH_ALL('e', "event", "EVENT,...", parse_events,
		      "the events; 'tacho list' shows their names"),
	CALL_WITH_ALL(0, "pfm-events", "EVENT,...", parse_events, NULL),
	UNABBREVIATED("pfm-events"),
	CALL_WITH_ALL(0, "filter", "EXPRESSION", parse_event_filter,
		      "for the tracepoints of the -e before it"),
	END_OF_OPTIONS,
};

#define S struct record_settings
const struct option sampling_options[] = {
	CALL('F', "freq", "HZ", S, sampling.frequency, parse_frequency,
	     "samples a second, or 'max' (4000; 1000 when unwinding)"),
	NUMBER('c', "count", "N", S, sampling.period, 1, INT64_MAX, "one sample every N events"),
	DURATION(0, "duration", S, duration, NS_PER_SECOND, "stop after this long: 500ms, 10s, 5m"),
	FLAG(0, "no-bpf-event", S, sampling.no_bpf, "do not follow BPF programs as they load"),
	FLAG(0, "no-runtime-flags", S, no_runtime_flags,
	     "add no flags to java, node or python, and ask no JVM for names"),
	UNABBREVIATED("no-runtime-flags"),
	CALL('g', NULL, NULL, S, sampling.call_graph, parse_call_graph,
	     "take stacks, with or without frame pointers"),
	END_OF_OPTIONS,
};

const struct option branch_options[] = {
	CALL('b', "branch-any", NULL, S, sampling.branches, choose_branches,
	     "record the last branches taken"),
	CALL('j', "branch-filter", "KINDS", S, sampling.branches, choose_branches,
	     "only these branches: any_call,u"),
	END_OF_OPTIONS,
};

const struct option container_options[] = {
	FLAG(0, "namespaces", S, sampling.namespaces, "record each thread's namespaces"),
	FLAG(0, "all-cgroups", S, sampling.cgroups, "record each sample's cgroup"),
	END_OF_OPTIONS,
};

const struct option realtime_options[] = {
	NUMBER('r', "realtime", "PRIORITY", S, realtime_priority, 1, 99,
	       "drain buffers under SCHED_FIFO"),
	END_OF_OPTIONS,
};

const struct option ring_options[] = {
	CALL('m', "mmap-pages", "SIZE", S, ring_size, parse_ring_size,
	     "each CPU's buffer, in pages or as 4M"),
	NUMBER(0, "proc-map-timeout", "MS", S, map_timeout_ms, 0, INT32_MAX,
	       "for reading one process's mappings (500)"),
	END_OF_OPTIONS,
};
