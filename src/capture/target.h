/*
 * What is measured: a command that tacho starts, threads that already run, or whole CPUs. The
 * caller owns a target, which starts zeroed and copies what it needs from the request. Once the
 * events are open, any thread may read it.
 */
#pragma once

#include "base/arena.h"
#include "os/cpus.h"
#include "os/process.h"

enum { MAX_CGROUP_OPTIONS = 64 };

struct cgroup_lists {
	const char *texts[MAX_CGROUP_OPTIONS];
	size_t count;
};

/* As the command line says it. Texts are lists such as "12,34", or NULL. */
struct target_request {
	const char *pids, *tids, *cpus, *user;
	struct cgroup_lists cgroups;
	bool all_cpus, no_inherit;
	bool tree; /* the running descendants of `pids` too */
	bool all_threads; /* those of every user, each with events of its own */
};

enum target_kind { TARGET_COMMAND, TARGET_THREADS, TARGET_CPUS };

struct target {
	enum target_kind kind;
	const char *program; /* the first word of the command, if there is one */
	struct thread_list threads; /* none for TARGET_CPUS */
	VEC(struct thread_status) first_seen; /* read before their events open: they may end soon */
	VEC(int32_t) processes; /* those of which every thread is wanted */
	struct cpus cpus; /* the chosen ones, or else all that are online */
	bool cpus_chosen; /* with threads: only while they run on those CPUs */
	bool inherit; /* tasks that the threads start are measured too */
	bool tree; /* so are the descendants that the processes have already */
	bool by_user; /* threads that may not be measured are passed over */
	/* One for each event in order, "" for none. A single one is for all events. */
	VEC(const char *) cgroups;
	VEC(uint64_t) cpu_incarnations, cgroup_incarnations; /* at the start, for TARGET_CPUS */
	struct arena arena;
};

static inline bool target_requested(const struct target_request *request)
{
	return request->pids || request->tids || request->cpus || request->user ||
	       request->all_cpus || request->all_threads || request->cgroups.count;
}

/* Fails if /proc is another pid namespace's, where an id would lead to the wrong process. */
MUST_USE struct error *check_own_proc(void);
/* An empty request gives TARGET_COMMAND, which workload_prepare completes. */
MUST_USE struct error *target_resolve(const struct system *system,
				      const struct target_request *request, struct target *out);
/* Appends the threads, and in a tree the processes, that have started since the last listing. */
MUST_USE struct error *target_add_new_threads(const struct system *system, struct target *target);
/* The CPUs that events, opened on each of the target's, no longer reach or never did. */
void target_missed_cpus(const struct system *system, const struct target *target, struct cpus *out);
/* Notes on cgroups that others of the same name have replaced. */
void target_explain_new_cgroups(const struct system *system, const struct target *target,
				struct notes *notes);
/* Notes on both. */
void target_explain_missed(const struct system *system, const struct target *target,
			   struct notes *notes);
/* Whether any of the threads or processes still runs. */
bool target_is_alive(const struct system *system, const struct target *target);
void target_release(struct target *target);
