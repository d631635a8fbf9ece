/*
 * What procfs says about running processes, any of which may end at any time. A zeroed list is
 * empty, and the caller releases it. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "os/system.h"

struct thread_id {
	int32_t pid, tid;
};

struct thread_list {
	VEC(struct thread_id) ids;
};

DEFINE_RELEASE(thread_list, vec, ids)

struct thread_status {
	struct thread_id id;
	int32_t parent_pid;
	uid_t user;
	bool ended; /* a zombie, as a main thread is between its own end and that of the others */
	char name[16];
};

/* False if there is no such thread. */
MUST_USE bool thread_status_read(const struct system *system, int32_t tid,
				 struct thread_status *out);
struct parked_registers {
	uint64_t sp, pc;
};

/* Where a sleeping thread left user space. False if it runs, or may not be traced. */
MUST_USE bool thread_parked_at(const struct system *system, struct thread_id thread,
			       struct parked_registers *out);
/* Appends the process's threads: none if it has gone. */
MUST_USE struct error *process_list_threads(const struct system *system, int32_t pid,
					    struct thread_list *list);
/* Appends the main thread of every process. */
MUST_USE struct error *process_list_all(const struct system *system, struct thread_list *list);
