/*
 * Why a wait ended, and what it was for: who woke the thread, from where, and in which futex it
 * slept. A visitor calls these with its ctx. What they return lies in the worker, and lasts until
 * its next sample.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

enum waker_kind {
	WAKER_NONE, /* the sample is not of a sleep */
	WAKER_NOT_SEEN,
	/* The others have a sample. */
	WAKER_THREAD,
	WAKER_TIMER,
	WAKER_INTERRUPT,
	WAKER_SOFT_INTERRUPT,
};

struct waker {
	enum waker_kind kind;
	/* The sample that was taken at the wake-up. An interrupt's is of whichever thread ran. */
	struct sample_ctx ctx;

	struct thread_snapshot snapshot;
	size_t own_frames; /* so many are not those of an interrupted thread */
};

const struct waker *sample_ctx_waker(const struct sample_ctx *ctx);
/* Of a waker that has a sample. Look its addresses up in waker->ctx.snapshot. */
MUST_USE struct error *waker_stack(const struct waker *waker, const struct stack **out);

/* As a report shows a waker that is no known thread: "[timer]". */
const char *waker_kind_name(enum waker_kind kind);

struct logged_wakeup {
	uint64_t time;
	int32_t woken;
	int32_t waker; /* 0 unless it was a thread's own doing */
	enum waker_kind kind;
};

struct wakeup_log {
	VEC(struct logged_wakeup) list;
};

/* For a sleep: adds its end to the worker's log. */
MUST_USE struct error *sample_ctx_log_wakeup(const struct sample_ctx *ctx);
/* After a run with stream.logs_threads. */
const struct wakeup_log *pipeline_wakeups(const struct pipeline *pipeline, unsigned worker);

/* Of the system call that a switch's sample was taken in, if it was. False without the register. */
bool sample_ctx_argument(const struct sample_ctx *ctx, unsigned argument, uint64_t *out);

/* The first two arguments of futex(2). */
struct futex_call {
	uint64_t address; /* in the waiter's address space */
	uint32_t operation; /* with its flags */
};

/*
 * False unless the sample is of a sleep in that call, or of the wait for a CPU after one. It takes
 * the kernel's stack and symbols to tell.
 */
bool sample_ctx_futex(const struct sample_ctx *ctx, struct futex_call *out);
