/*
 * Counts events on a target: opens them, runs the workload, and reads them into a struct counts.
 * The caller owns the struct, and what its pointers lead to must outlive it. It waits for the
 * process's signals, so only the main thread may use it.
 */
#pragma once

#include "capture/left_out.h"
#include "capture/lifeline.h"
#include "capture/watch.h"
#include "count/metrics.h"

/* Times are in nanoseconds. */
struct counting_plan {
	struct counts_rules rules;
	bool output_to_stderr; /* the command's, as ours carries a file */
	char **command; /* or NULL */
	const char *control; /* or NULL */
	uint64_t delay; /* NEVER leaves the start to --control */
	uint64_t interval, interval_count, timeout; /* 0 for none */
};

/* One descriptor, or one tool event. */
struct count_source {
	size_t event;
	const struct descriptor *descriptor; /* NULL for a tool event */
	uint32_t aggregate;
	bool repeats; /* the reading of the source before it, for another aggregate */
	struct counter_reading last; /* as the kernel gave it */
	struct counter_reading total; /* as it is shown */
};

/* Initialise the fields from `plan` to `reasons` by name; the others start as zero. */
struct counting {
	struct counting_plan plan;
	struct event_list *list;
	struct target *target;
	struct metrics *metrics;
	/* Called when the events are open, before anything runs. May be NULL. */
	MUST_USE struct error *(*on_open)(void *context);
	/* Called when `counts` holds an interval. `time` counts from the start of the run. */
	MUST_USE struct error *(*on_interval)(void *context, uint64_t time);
	void *context;
	struct notes *notes; /* what the counts do not show */
	struct notes *reasons; /* why some counts are marked as they are */

	/* Results. */
	struct counts counts;
	int interrupt; /* the signal that ended the last run, or 0 */
	uint64_t elapsed; /* of the last run */
	struct workload workload;

	struct watch watch;
	struct opened_events opened_events;
	struct lifeline lifeline;
	struct left_out left_out;
	VEC(struct count_source) sources;
	bool prepared, enabled;
	uint64_t started, round_started, enabled_at;
	uint64_t duration, round_duration; /* with the counters on; before this round */
};

/*
 * Adds one round to the counts. With intervals, they end up as the totals. A workload
 * that was told to stop may still be running: workload_stop waits for it. An interrupted run is
 * left out if there are whole ones.
 */
MUST_USE struct error *counting_run(struct counting *counting);
/* Runs a shell command, if there is one, outside the counts. It too may set `interrupt`. */
MUST_USE struct error *counting_run_hook(struct counting *counting, const char *option,
					 const char *hook);
void counting_release(struct counting *counting);
