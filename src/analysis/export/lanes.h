/*
 * Threads in time: a lane for each thread, which says when it ran, waited for a CPU and slept.
 * Three sources go into it, and each fills only what those before it leave open:
 *
 *	the waits of `record --off-cpu`, with their stacks and wakers;
 *	the records of switches, as timing/spans.h follows them;
 *	the samples, each of which stands for the period before it. That is an estimate.
 *
 * A thread's timed calls have lanes of their own, one for each depth at which they nest.
 *
 * The caller owns and releases the lanes, which borrow nothing. The pipeline's thread makes them;
 * after that, any thread may read them.
 */
#pragma once

#include "analysis/export/stack_times.h"
#include "analysis/pipeline/wakers.h"

/* The page of `flame` knows these numbers, and those of enum waker_kind and enum lane_basis. */
enum lane_state {
	LANE_RUNNING,
	LANE_SAMPLED, /* running, as far as samples tell */
	LANE_RUNNABLE, /* also preempted */
	LANE_BLOCKED,
	LANE_CALLING, /* the only state in a lane of calls */
	LANE_STATES
};

/* The best that a recording has. */
enum lane_basis {
	BASIS_LIVES, /* its samples stand for no time, so only births and ends are known */
	BASIS_SAMPLES,
	BASIS_SWITCHES,
	BASIS_WAITS,
};

struct lane_interval {
	uint64_t start, end;
	union {
		uint32_t row; /* of a wait, in the stack set; else KEY_NONE */
		uint32_t target; /* of a call: a text; KEY_NONE once calls are summed up */
	};
	uint32_t waker; /* the lane of the thread that ended the sleep, or KEY_NONE */
	uint32_t waker_row; /* from WAKER_THREAD on: the row of the waker's stack, or KEY_NONE */
	enum lane_state state : 8;
	enum waker_kind waker_kind : 8;
};

/* They rise, and do not overlap. */
struct lane_intervals {
	VEC(struct lane_interval) list;
};

struct lane_sample {
	uint64_t time, period;
	uint32_t row;
};

struct lane {
	uint64_t born; /* 0 if that was not seen */
	uint64_t start, end; /* of its life, as far as that lies in the lanes' range */
	struct task_id task;
	uint32_t leader; /* the lane of its process's first thread, which may be itself */
	/* Texts, as they were at its end. Only a leader has a command line; else it is "". */
	uint32_t name, command_line;
	unsigned call_depth; /* from 1 in a lane of calls; 0 in a thread's own */
	uint32_t caller; /* for a lane of calls, its thread's */
	bool reuses_id; /* the lane before it has the same tid */
	bool is_shown; /* not the idle task, a leader that was never seen, or one filtered out */
	struct lane_intervals intervals;
	/* By time, and without the waits. */
	struct lane_sample *samples;
	size_t sample_count;
};

/* The lanes of the threads that have had one id. */
struct id_holders {
	uint32_t first, count;
};

struct lanes {
	VEC(struct lane) list; /* the threads' by tid and birth, and then those of calls */
	MAP(struct id_holders) holders; /* by tid */
	struct time_range range;
	enum lane_basis basis;
	uint64_t
		estimate_period; /* the time that a sample stands for, on average; 0 if none does */
	uint64_t summed_grain; /* see lanes_sum_up; 0 while every interval is as it happened */
	struct lane_sample *samples; /* of all lanes */
	size_t sample_count;
	struct textset texts; /* printable */
};

/*
 * For a pipeline that has run with stream.logs_threads, and its finished set with times. There are
 * no lanes if the samples lack their times or threads. Release the zeroed *out in any case.
 */
MUST_USE struct error *lanes_make(const struct stack_set *set, struct pipeline *pipeline,
				  bool wants_command_lines, struct notes *notes, struct lanes *out);
void lanes_release(struct lanes *lanes);

/* The lane of the thread that had the id then; KEY_NONE if none ever had it. */
uint32_t lanes_find(const struct lanes *lanes, int32_t tid, uint64_t time);
/* Keeps a printable copy. */
MUST_USE struct error *lanes_add_text(struct lanes *lanes, const char *text, uint32_t *out);

/*
 * Leaves about `most` intervals. Within each stretch of a grain, those of one state become one, so
 * that the time in each state stays exact. Longer intervals stay as they are.
 */
void lanes_sum_up(struct lanes *lanes, size_t most);

/* Says what is estimated or unknown, if anything is. */
void lanes_explain(const struct lanes *lanes, struct notes *notes);

/* From `time` until the next step, so many of the shown threads were running. */
struct busy_step {
	uint64_t time;
	int64_t threads;
};

struct busy_steps {
	VEC(struct busy_step) list;
};

MUST_USE struct error *lanes_count_busy(const struct lanes *lanes, struct busy_steps *out);

DEFINE_RELEASE(busy_steps, vec, list)
DEFINE_RELEASE(lane_intervals, vec, list)

static inline const char *lanes_text(const struct lanes *lanes, uint32_t text)
{
	return textset_text(&lanes->texts, text);
}

static inline bool lane_state_runs(enum lane_state state)
{
	return state == LANE_RUNNING || state == LANE_SAMPLED;
}
