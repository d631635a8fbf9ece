/*
 * `sched timehist`: chooses among a timeline's steps, cuts them to a span of time, and sums the
 * runs of each thread and the idle time of each CPU. The holder releases it, before the timeline
 * whose names it borrows. It is used by the thread whose turn it is.
 */
#pragma once

#include "analysis/sched/timeline.h"

struct history_query {
	struct filter filter; /* its cpus, pids, tids and times */
	struct ranges priorities;
	bool wakeups, migrations;
	bool only_idle; /* then a thread's sums are of the idle times that followed it */
	bool sums;
};

struct history_sum {
	const struct sched_thread *thread; /* after sched_history_finish */
	struct histogram runs, delays;
	double mean, squares; /* of the runs, and of their distances from it */
	uint64_t migrations;
};

struct history_stack {
	const char *text;
	uint32_t cpu;
	uint64_t idle, count;
};

struct history_cpu {
	uint64_t idle;
	bool has_switched;
	uint32_t last_thread; /* before it went idle */
	const char *last_stack;
};

/* The user sets the members above the blank line. */
struct sched_history {
	const struct history_query *query;
	void *context;
	MUST_USE struct error *(*show)(void *context, const struct sched_step *step); /* or NULL */

	const struct sched_timeline *timeline;
	VEC(struct history_sum) threads; /* by number; once finished, those with runs, by id */
	VEC(struct history_cpu) cpus;
	struct textset stack_texts;
	MAP(struct history_stack) stacks; /* with only_idle; once finished, by CPU and weight */
	uint64_t switches;
	uint64_t duration; /* once finished: from the first switch to the last, as far as chosen */
};

void sched_history_follow(struct sched_history *history, struct sched_timeline *timeline);
void sched_history_finish(struct sched_history *history);
void sched_history_release(struct sched_history *history);

/* The standard error of the mean run, as a percentage of it. */
double history_sum_deviation(const struct history_sum *sum);
