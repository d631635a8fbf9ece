/*
 * Who had what mapped when. Changes arrive in time order and are kept as intervals, so a sample can
 * be looked up later, in any order. The history owns the names and spaces in its snapshots, and
 * borrows the DSOs. One thread changes it; any number may look while none does.
 */
#pragma once

#include "base/error.h"
#include "maps/addr_space.h"

struct map_history;

/* NULL without memory. */
struct map_history *map_history_new(void);
void map_history_free(struct map_history *maps);
DEFINE_AUTO(map_history)

struct task_id {
	int32_t pid, tid;
};

/* A thread joins its process; a process starts with its parent's maps if `inherits_maps`. */
MUST_USE struct error *map_history_fork(struct map_history *maps, uint64_t time,
					struct task_id child, struct task_id parent,
					bool inherits_maps);
/* An exec also ends the process's maps. */
MUST_USE struct error *map_history_rename(struct map_history *maps, uint64_t time,
					  struct task_id task, const char *comm, bool exec);
MUST_USE struct error *map_history_map(struct map_history *maps, uint64_t time, int32_t pid,
				       const struct mapping *mapping);
MUST_USE struct error *map_history_map_kernel(struct map_history *maps, uint64_t time,
					      const struct mapping *mapping);
/* Into the kernel of the guest that process `pid` runs; 0 stands for guests without their own. */
MUST_USE struct error *map_history_map_guest(struct map_history *maps, uint64_t time, int32_t pid,
					     const struct mapping *mapping);

/* Whose work a process does. What the recorded command starts is part of the command. */
enum process_role { PROCESS_OTHER, PROCESS_OF_COMMAND, PROCESS_OF_RECORDER, PROCESS_ROLES };

MUST_USE struct error *map_history_set_role(struct map_history *maps, uint64_t time, int32_t pid,
					    enum process_role role);
bool map_history_has_command(const struct map_history *maps);

/*
 * Maps at time 0 edit one space in place. If more of them may follow, call this before a lookup, so
 * that what the lookup returns stays as it is.
 */
void map_history_seal(struct map_history *maps);

struct forgetting {
	bool (*exists)(int32_t id); /* whether a process or thread has this id now */
	void (*seen)(struct dso *dso); /* told of every DSO that is still mapped */
};

/*
 * For a live source, which must not grow for ever. Keeps only the present, and drops the tasks that
 * were missing at the last call too, since by now their last samples have come. Every snapshot,
 * name and space from before is void afterwards.
 */
MUST_USE struct error *map_history_forget(struct map_history *maps, struct forgetting forgetting);
/* How many maps have been added since it last forgot. */
uint64_t map_history_growth(const struct map_history *maps);

/* How things stood for one thread. It holds from `since` up to `until`, until the next change. */
struct thread_snapshot {
	struct task_id task;
	uint64_t since, until;
	const char *comm; /* NULL if never named; equal names have one address */
	const struct addr_space *user, *kernel, *guest_kernel;
	const struct addr_space *before_exec; /* where the call to execve came from */
	enum process_role role; /* for sure only where whole CPUs were recorded */
};

void map_history_at(const struct map_history *maps, struct task_id task, uint64_t time,
		    struct thread_snapshot *out);

static inline bool snapshot_covers(const struct thread_snapshot *snapshot, struct task_id task,
				   uint64_t time)
{
	return snapshot->task.tid == task.tid && snapshot->task.pid == task.pid &&
	       time >= snapshot->since && time < snapshot->until;
}

struct comm_text {
	char text[256]; /* Linux keeps 15 bytes; Android's recorder stores whole package names */
};

/* The thread's name, or as perf shows one that was never named: ":1234". */
struct comm_text snapshot_comm(const struct thread_snapshot *snapshot);
