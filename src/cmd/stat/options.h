/*
 * stat's command line, and what follows from it, for `stat` and `kvm stat`. The command owns the
 * settings, and uses them on the main thread. stat_run is in stat.c.
 */
#pragma once

#include "cmd/cli/command.h"
#include "cmd/common/open_log.h"
#include "cmd/common/target.h"
#include "count/counting.h"
#include "view/stat/stat.h"

#define NO_LOG_FD UINT64_MAX

/* The options on what is shown, and where. `stat report` has them too. */
struct stat_output_settings {
	const char *separator, *path;
	uint64_t log_fd;
	bool json, append, big_numbers, quiet;
	unsigned verbosity;
	bool per_cpu, per_core, per_die, per_socket, per_node, per_thread;
	bool per_cluster, per_cache, repeats_cores;
	int cache_level;
	bool no_merge, hybrid_merge, scale, metric_only, csv_summary, clear;
};

struct stat_settings {
	struct event_list events;
	struct target_request target;
	VEC(const char *) metrics;
	struct stat_output_settings output;
	const char *control, *pre, *post, *each_cgroup;
	struct listing cgroups; /* that `each_cgroup` stands for */
	struct open_log log; /* with -vv, the events' machine */
	uint64_t runs, interval, interval_count, timeout, delay;
	unsigned detail;
	uint64_t topdown_level;
	struct metric_setup metric_setup;
	bool smi_cost, transaction;
	bool summary, null, sync, topdown, all_user, all_kernel, table, group, affinity;
	/* Called when the list of events is complete; or NULL. The notes follow the counts. */
	MUST_USE struct error *(*amend_events)(void *all_settings, struct notes *notes);
};

extern const struct command command_stat, command_stat_report;
extern const struct option stat_options[], stat_output_options[];

struct stat_settings stat_default_settings(const struct system *system);
void stat_settings_release(struct stat_settings *settings);

/* All of `stat`, parsing included. The options of `self` fill `all_settings`, which hold stat's. */
MUST_USE struct error *stat_run(const struct command *self, void *all_settings,
				struct stat_settings *settings, struct invocation *invocation);

MUST_USE struct error *stat_rules(const struct stat_output_settings *settings,
				  struct counts_rules *out);
/* Checks that the options go together, and makes the whole system the target if nothing else is. */
MUST_USE struct error *stat_plan(struct stat_settings *settings, char **command,
				 struct counting_plan *out);
/* Completes the list of events: the default ones, those of -d, and those of the metrics. */
MUST_USE struct error *stat_choose_events(struct stat_settings *settings,
					  const struct target *target, struct metrics *metrics);
