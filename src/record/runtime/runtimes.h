/*
 * Gets the names of generated code from the runtimes among a session's processes: it adds flags to
 * a command, asks the JVMs that the sideband shows, and removes the maps that were written for it.
 *
 * The caller owns the struct, which must not move; the session outlives it. A zeroed one does
 * nothing. One thread at a time makes the calls. Asking waits for a JVM, so it has a thread of its
 * own, which starts with the first JVM.
 */
#pragma once

#include "base/thread.h"
#include "capture/workload.h"
#include "record/runtime/jvm.h"
#include "record/runtime/launch.h"
#include "record/session/session.h"

struct watched_jvm {
	struct jvm jvm;
	uint64_t met_at, due_at; /* in its CPU time */
	bool given_up;
	struct error *failure; /* of the last attempt */
};

enum asker_order { ASKER_GOES_ON, ASKER_FINISHES, ASKER_QUITS };

struct runtimes {
	const struct session *session; /* NULL if runtimes are to be left alone */
	bool reads_meanwhile; /* names are read before the session ends */
	bool removes_maps; /* the caller sets it once nothing will need them */
	struct launch launch;
	int64_t began_at;
	struct keyset launched; /* the pids of a command that writes maps, and of its descendants */
	MAP(bool) unsampled; /* by pid: true for a JVM that is left alone until its first sample */

	struct thread_handle asker;
	pthread_mutex_t lock; /* for the next three */
	pthread_cond_t changed;
	VEC(int32_t) met;
	enum asker_order order;
	VEC(struct watched_jvm) jvms; /* the asker's, while it runs */
};

/* Changes the setup of the session's command, if there is one. */
MUST_USE struct error *runtimes_init(struct runtimes *runtimes, const struct session *session,
				     struct workload_setup *setup, struct notes *notes);
/* Takes note of a process that runs the command. A pid of 0 is passed over. */
MUST_USE struct error *runtimes_adopt(struct runtimes *runtimes, int32_t pid);
/* Looks through buffers of records for their sideband, and for samples of JVMs. */
MUST_USE struct error *runtimes_follow(struct runtimes *runtimes, const struct buffer *chunks,
				       size_t count);
/* If not, buffers without sideband need not be looked through. */
static inline bool runtimes_need_samples(const struct runtimes *runtimes)
{
	return runtimes->unsampled.count;
}
/* Asks for the last time, after the last record. The notes tell of JVMs that gave no names. */
void runtimes_finish(struct runtimes *runtimes, struct notes *notes);
/* A JVM that has been told to end writes its map anew: waits a moment for that. */
void runtimes_await_exit(const struct runtimes *runtimes, const struct workload *workload);
/* Call it once the command has ended. */
void runtimes_release(struct runtimes *runtimes);
