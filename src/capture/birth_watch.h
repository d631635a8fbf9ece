/*
 * Holds each task that the target's threads or their descendants start, before its first
 * instruction, until the caller lets it go. A process of ours does that by ptrace; as a thread, it
 * would confuse the waits for the workload. When its socket closes it exits, and the kernel lets
 * every task go on. While the caller's process is stopped, nothing is held. The caller owns the
 * struct, and one thread at a time reads the news.
 */
#pragma once

#include "capture/target.h"

/* In memory that the tracer shares. */
struct birth_tally {
	_Atomic uint64_t held_ns;
	_Atomic uint64_t unserved; /* tasks that went on because the caller was stopped */
};

struct birth_watch {
	struct birth_tally *tally;
	pid_t tracer; /* 0 if there is none */
	int socket;
};

struct task_news {
	int32_t tid;
	/* A held task is new, or one that was stopped by a signal. */
	enum { TASK_IS_HELD, TASK_HAS_ENDED } what;
};

/* Release *out in any case. */
MUST_USE struct error *birth_watch_start(struct birth_watch *out,
					 const struct thread_list *threads);
/* Waits. False once the watch is interrupted. */
MUST_USE bool birth_watch_next(const struct birth_watch *watch, struct task_news *out);
/* Must follow each TASK_IS_HELD. */
void birth_watch_let_go(const struct birth_watch *watch);
/* From any thread. */
void birth_watch_interrupt(const struct birth_watch *watch);
void birth_watch_release(struct birth_watch *watch);
