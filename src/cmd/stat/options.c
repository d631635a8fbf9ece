#include "cmd/stat/options.h"

#include "base/text.h"
#include "cmd/common/sampling.h"
#include "count/topdown.h"
#include "os/cgroup.h"

#define TPEBS_ADVICE \
	"It samples retirement latencies while counting. Metrics take the usual ones of the vendor's tables instead."
#define LONGEST_MS UINT64_C(1000000000000)

static MUST_USE struct error *add_metrics(void *field, const char *text)
{
	__typeof__(((struct stat_settings *)0)->metrics) *metrics = field;

	TRY_ALLOC(vec_push(metrics, text));
	return NULL;
}

static MUST_USE struct error *choose_core(void *events, const char *kind)
{
	return events_choose_core(events, kind);
}

static MUST_USE struct error *choose_pmu(void *events, const char *name)
{
	return events_choose_pmu(events, name);
}

static MUST_USE struct error *parse_delay(void *field, const char *value)
{
	uint64_t *delay = field;

	if (text_equal(value, "-1"))
		*delay = NEVER;
	else if (text_to_u64(value, delay) && *delay <= LONGEST_MS)
		*delay *= NS_PER_MS;
	else
		return error_new(ERROR_USAGE, "'%s' is neither milliseconds nor -1", value);
	return NULL;
}

static MUST_USE struct error *parse_cache_level(void *all, const char *value)
{
	struct stat_output_settings *settings = all;

	settings->per_cache = true;
	settings->cache_level = 0;
	if (!value)
		return NULL;
	if ((value[0] != 'L' && value[0] != 'l') || value[1] < '1' || value[1] > '9' || value[2])
		return error_new(ERROR_USAGE, "'%s' is not a level of cache, such as L2", value);
	settings->cache_level = value[1] - '0';
	return NULL;
}

#define S struct stat_output_settings
const struct option stat_output_options[] = {
	FLAG('A', "no-aggr", S, per_cpu, "a line for each CPU and PMU"),
	FLAG(0, "per-core", S, per_core, "a line for each core"),
	FLAG(0, "per-cluster", S, per_cluster, "a line for each cluster of cores"),
	UNABBREVIATED("per-cluster"),
	CALL_WITH_ALL(0, "per-cache", "[=LEVEL]", parse_cache_level,
		      "a line for each cache of the last level, or of L1, L2 or L3"),
	UNABBREVIATED("per-cache"),
	FLAG(0, "per-die", S, per_die, "a line for each die"),
	FLAG(0, "per-socket", S, per_socket, "a line for each socket"),
	FLAG(0, "per-node", S, per_node, "a line for each memory node"),
	FLAG(0, "per-thread", S, per_thread, "a line for each thread of -p, -t, -u or -a"),
	FLAG(0, "no-merge", S, no_merge, "a line for each uncore box"),
	FLAG(0, "hybrid-merge", S, hybrid_merge, "add up the kinds of core"),
	FLAG(0, "scale", S, scale, "estimate multiplexed counts (--no-scale: do not)"),
	FLAG(0, "metric-only", S, metric_only, "a column for each metric, and no counts"),
	TEXT('x', "field-separator", "TEXT", S, separator, "columns with TEXT between them"),
	FLAG('j', "json-output", S, json, "a JSON object for each line"),
	FLAG('B', "big-num", S, big_numbers, "group digits as the locale does (--no-big-num)"),
	FLAG(0, "append", S, append, "add to the file of -o"),
	NUMBER(0, "log-fd", "N", S, log_fd, 0, INT32_MAX, "print to this descriptor"),
	FLAG(0, "quiet", S, quiet, "print no counts"),
	COUNTER('v', "verbose", S, verbosity,
		"show the raw readings, and explain marked counts even\namong -x or -j lines; -vv shows each perf_event_open"),
	END_OF_OPTIONS,
};
#undef S

#define S struct stat_settings
static const struct option rarer_options[] = {
	NUMBER(0, "td-level", "N", S, topdown_level, 0, DEEPEST_LEVEL,
	       "the top-down shares of level N"),
	CALL(0, "cputype", "KIND", S, events, choose_core,
	     "only this kind of core, such as atom; before -e"),
	CALL(0, "pmu-filter", "PMU", S, events, choose_pmu,
	     "of the PMUs that share an event, only this; before -e"),
	FLAG(0, "metric-no-group", S, metric_setup.no_group, "count a metric's events apart"),
	FLAG(0, "metric-no-merge", S, metric_setup.no_merge,
	     "let no two metrics share their events"),
	FLAG(0, "metric-no-threshold", S, metric_setup.no_threshold,
	     "count nothing for thresholds, and show none"),
	FLAG(0, "smi-cost", S, smi_cost, "the share of cycles that the firmware takes (Intel)"),
	FLAG('T', "transaction", S, transaction, "the same as -M transaction"),
	REFUSED(0, "record-tpebs", TPEBS_ADVICE),
	REFUSED(0, "tpebs-mode", TPEBS_ADVICE),
	TEXT(0, "for-each-cgroup", "NAME,...", S, each_cgroup,
	     "count every event in each of these cgroups; a name may be\na regular expression"),
	FLAG('g', "group", S, group, "make one group of all events"),
	FLAG(0, "percore-show-thread", S, output.repeats_cores,
	     "with -A, show a percore event's sum for each thread"),
	FLAG(0, "affinity", S, affinity, "no effect: counters are read from one CPU"),
	ALWAYS_SO(0, "bpf-counters", "no effect: the same counts need no BPF"),
	NO_NEED(0, "bpf-attr-map", "PATH", "no effect: no counters are shared"),
	REFUSED('b', "bpf-prog",
		"That takes hooks inside the program. Use 'bpftool prog profile'."),
	REFUSED(0, "iostat",
		"It needs tables for each server. Count the events of 'tacho list uncore_iio'."),
	END_OF_OPTIONS,
};

const struct option stat_options[] = {
	GROUP(S, events, event_options),
	CALL('M', "metrics", "METRIC,...", S, metrics, add_metrics,
	     "names from 'tacho list metric', or NAME=FORMULA"),
	COUNTER('d', "detailed", S, detail, "add cache events; more with -dd, -ddd"),
	FLAG(0, "topdown", S, topdown, "the top-down shares of level 1"),
	FLAG('n', "null", S, null, "count nothing; only take the time"),
	FLAG(0, "all-user", S, all_user, "count in user space only"),
	FLAG(0, "all-kernel", S, all_kernel, "count in the kernel only"),
	GROUP(S, target, target_options),
	NUMBER('r', "repeat", "N", S, runs, 0, INT32_MAX,
	       "run N times; show means and their errors (0: for ever)"),
	FLAG(0, "table", S, table, "with -r, show the time of each run"),
	TEXT(0, "pre", "COMMAND", S, pre, "a shell command before each run, not counted"),
	TEXT(0, "post", "COMMAND", S, post, "a shell command after each run, not counted"),
	FLAG('S', "sync", S, sync, "write out the page cache before each run"),
	NUMBER('I', "interval-print", "MS", S, interval, 0, LONGEST_MS,
	       "print every MS milliseconds"),
	NUMBER(0, "interval-count", "N", S, interval_count, 0, UINT64_MAX,
	       "stop after N intervals"),
	FLAG(0, "summary", S, summary, "print the totals after the intervals"),
	FLAG(0, "csv-summary", S, output.csv_summary,
	     "label the totals of -I with -x (--no-csv-summary)"),
	FLAG(0, "interval-clear", S, output.clear, "clear the screen before each interval"),
	NUMBER(0, "timeout", "MS", S, timeout, 0, LONGEST_MS, "stop after MS milliseconds"),
	CALL('D', "delay", "MS", S, delay, parse_delay, "start counting late (-1: on --control)"),
	TEXT(0, "control", "fd:N[,ACK]|fifo:PATH[,ACK]", S, control,
	     "take the commands enable, disable, stop and ping"),
	TEXT('o', "output", "FILE", S, output.path,
	     "print to FILE (stat record: store the counts in it)"),
	GROUP(S, output, stat_output_options),
	INCLUDE_UNABBREVIATED(rarer_options),
	END_OF_OPTIONS,
};
#undef S

struct stat_settings stat_default_settings(const struct system *system)
{
	return (struct stat_settings){
		.events.system = system,
		.output = { .log_fd = NO_LOG_FD,
			    .big_numbers = true,
			    .scale = true,
			    .csv_summary = true },
		.runs = 1,
	};
}

void stat_settings_release(struct stat_settings *settings)
{
	event_list_release(&settings->events);
	vec_release(&settings->metrics);
	listing_release(&settings->cgroups);
}

struct error *stat_rules(const struct stat_output_settings *settings, struct counts_rules *out)
{
	const bool chosen[] = {
		[BY_CPU] = settings->per_cpu,	      [BY_CORE] = settings->per_core,
		[BY_DIE] = settings->per_die,	      [BY_SOCKET] = settings->per_socket,
		[BY_NODE] = settings->per_node,	      [BY_THREAD] = settings->per_thread,
		[BY_CLUSTER] = settings->per_cluster, [BY_CACHE] = settings->per_cache,
	};

	*out = (struct counts_rules){
		.cache_level = settings->cache_level,
		.repeats_cores = settings->repeats_cores,
		.merge_boxes = !settings->no_merge && !settings->per_cpu,
		.merge_hybrid = settings->hybrid_merge,
		.scale = settings->scale,
	};
	for (enum grouping grouping = BY_CPU; grouping < COUNT_OF(chosen); grouping++) {
		TRY(refuse_if(chosen[grouping] && out->grouping,
			      "choose one of -A and the --per- options"));
		out->grouping = chosen[grouping] ? grouping : out->grouping;
	}
	TRY(refuse_if(settings->json && settings->separator, "choose one of -x and -j"));
	TRY(refuse_if(settings->separator && !*settings->separator, "-x needs a separator"));
	TRY(refuse_if(settings->clear && (settings->json || settings->separator || settings->path),
		      "--interval-clear is for a screen: leave out -x, -j and -o"));
	TRY(refuse_if(settings->path && settings->log_fd != NO_LOG_FD,
		      "choose one of -o and --log-fd"));
	return refuse_if(settings->append && !settings->path && settings->log_fd == NO_LOG_FD,
			 "--append needs -o");
}

static bool only_whole_cpus(const struct event_list *list)
{
	bool any = false;

	vec_for_each(event, &list->events) {
		if (!event->cpu_wide && !event->tool)
			return false;
		any |= event->cpu_wide;
	}
	return any;
}

static MUST_USE struct error *check_target(struct stat_settings *settings, bool has_command,
					   enum grouping grouping)
{
	struct target_request *target = &settings->target;
	bool on_threads = target->pids || target->tids || target->user;

	bool on_cgroups = settings->each_cgroup || target->cgroups.count;

	TRY(refuse_if(settings->each_cgroup && (on_threads || target->cgroups.count),
		      "--for-each-cgroup cannot go with -G, -p, -t or -u"));
	if (!target_requested(target) &&
	    (!has_command || on_cgroups || only_whole_cpus(&settings->events)))
		target->all_cpus = true;
	if (grouping == BY_THREAD && !on_threads) {
		TRY(refuse_if(!target->all_cpus || on_cgroups,
			      "--per-thread needs -p, -t, -u, or -a without cgroups"));
		target->all_threads = true;
		target->all_cpus = false;
	}
	return refuse_if(
		grouping && grouping != BY_THREAD && (on_threads || !target_requested(target)),
		"counts by CPU, core, cluster, cache, die, socket or node need -a or -C, without -p, -t or -u");
}

static bool wants_metrics(const struct stat_settings *settings)
{
	return settings->metrics.count || settings->topdown || settings->topdown_level ||
	       settings->smi_cost || settings->transaction;
}

struct error *stat_plan(struct stat_settings *settings, char **command, struct counting_plan *out)
{
	*out = (struct counting_plan){
		.command = command[0] ? command : NULL,
		.control = settings->control,
		.delay = settings->delay,
		.interval = settings->interval * NS_PER_MS,
		.interval_count = settings->interval_count,
		.timeout = settings->timeout * NS_PER_MS,
	};
	TRY(stat_rules(&settings->output, &out->rules));
	TRY(check_target(settings, out->command, out->rules.grouping));
	TRY(refuse_if(settings->runs != 1 && !out->command && !out->timeout,
		      "-r needs a command or --timeout"));
	TRY(refuse_if(settings->runs != 1 && out->interval, "choose one of -r and -I"));
	TRY(refuse_if(out->interval_count && !out->interval, "--interval-count needs -I"));
	TRY(refuse_if(settings->summary && !out->interval, "--summary needs -I"));
	TRY(refuse_if(settings->output.clear && !out->interval, "--interval-clear needs -I"));
	TRY(refuse_if(settings->table && settings->runs < 2,
		      "--table needs -r, with 2 runs or more"));
	TRY(refuse_if(settings->table && (settings->output.json || settings->output.separator),
		      "--table is for people: leave out -x and -j"));
	TRY(refuse_if(out->delay == NEVER && !out->control,
		      "-D -1 needs --control, or nothing would start the counters"));
	TRY(refuse_if(settings->all_user && settings->all_kernel,
		      "choose one of --all-user and --all-kernel"));
	return refuse_if(settings->null && (settings->events.events.count || settings->detail ||
					    wants_metrics(settings)),
			 "-n counts nothing: leave out -e, -d and -M");
}

/* Events that are `optional` have no line where they are not supported. */
static MUST_USE struct error *add_preset(struct event_list *list, const char *text, bool optional)
{
	TRY(events_parse(list, text));
	for (size_t i = list->newest; i < list->events.count; i++)
		list->events.items[i].is_default = optional;
	return NULL;
}

static MUST_USE struct error *add_defaults(struct event_list *list, bool on_cpus)
{
	TRY(add_preset(list,
		       on_cpus ? "context-switches,cpu-clock,cpu-migrations,page-faults"
			       : "context-switches,cpu-migrations,page-faults,task-clock",
		       false));
	TRY(add_preset(list, "branch-misses,branches", true));
	TRY(add_preset(list, "cpu-cycles", false));
	return add_preset(list, "instructions,stalled-cycles-frontend,stalled-cycles-backend",
			  true);
}

static MUST_USE struct error *request_metrics(struct stat_settings *settings,
					      const struct target *target, struct metrics *metrics)
{
	struct event_list *list = &settings->events;

	metrics->setup = settings->metric_setup;
	metrics->setup.target = target;
	metrics->setup.by_cpu = settings->output.per_cpu;
	TRY_ALLOC(!settings->smi_cost || vec_push(&settings->metrics, "smi"));
	TRY_ALLOC(!settings->transaction || vec_push(&settings->metrics, "transaction"));
	vec_for_each(text, &settings->metrics)
		TRY(metrics_request(metrics, *text, list,
				    target->kind == TARGET_CPUS ? "cpu-clock" : "task-clock"));
	if (settings->topdown || settings->topdown_level)
		TRY(metrics_request_level(metrics, (unsigned)settings->topdown_level ?: 1, list));
	return metrics_finish(metrics, list);
}

struct error *stat_choose_events(struct stat_settings *settings, const struct target *target,
				 struct metrics *metrics)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,"
		 "iTLB-loads,iTLB-load-misses"),
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	struct event_list *list = &settings->events;
	bool on_cpus = target->kind == TARGET_CPUS;

	if (!list->events.count && !wants_metrics(settings) && !settings->null)
		TRY(add_defaults(list, on_cpus));
	for (size_t i = 0; i < MIN(settings->detail, COUNT_OF(details)); i++)
		TRY(add_preset(list, details[i], false));
	TRY(request_metrics(settings, target, metrics));
	vec_for_each(event, &list->events)
		TRY(event_keep_to_level(event, settings->all_user, settings->all_kernel));
	if (settings->group)
		TRY(events_group_all(list));
	if (!settings->each_cgroup)
		return NULL;
	TRY(cgroups_match(list->system, settings->each_cgroup, &settings->cgroups));
	return events_repeat_for(list, &settings->cgroups);
}
