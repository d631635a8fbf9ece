/*
 * How long each thread, or each name's threads, waited for a CPU. The holder releases it, before
 * the timeline whose names it borrows. It is used by the thread whose turn it is.
 */
#pragma once

#include "analysis/sched/timeline.h"

enum latency_key {
	LATENCY_MEAN,
	LATENCY_MOST,
	LATENCY_COUNT,
	LATENCY_RUNTIME,
	LATENCY_P99,
	LATENCY_TID,
	LATENCY_KEYS
};

struct latency_query {
	struct ranges cpus; /* none: all */
	bool by_thread;
	enum latency_key keys[LATENCY_KEYS]; /* the remaining ones break ties */
	size_t key_count;
};

struct latency_row {
	const char *name;
	int32_t tid; /* of the first */
	uint64_t threads;
	uint64_t runtime;
	struct histogram delays;
	uint64_t worst_end; /* when the longest delay ended */
	uint64_t untimed; /* how often it got a CPU after an unknown delay */
	uint64_t p50, p90, p99;
};

struct sched_latency {
	const struct latency_query *query;
	/* A task's own events miss the run time that other CPUs account for, so switches time it.
	 */
	bool times_runs;
	VEC(struct latency_row) of_thread; /* by its number, the idle task's too */
	/* After sched_latency_finish: */
	VEC(struct latency_row) rows;
	uint64_t runtime, count, untimed;
};

void sched_latency_follow(struct sched_latency *latency, struct sched_timeline *timeline);
MUST_USE struct error *sched_latency_finish(struct sched_latency *latency,
					    const struct sched_timeline *timeline,
					    struct notes *notes);
void sched_latency_release(struct sched_latency *latency);
