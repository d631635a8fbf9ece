/*
 * Who had what mapped when. Changes arrive in time order and are kept as intervals, so a sample
 * can be looked up later, in any order. Any number of threads may look while none changes it.
 */
#pragma once

#include "base/error.h"
#include "maps/addr_space.h"

struct timeline;

/* NULL without memory. */
struct timeline *timeline_new(void);
void timeline_free(struct timeline *timeline);
DEFINE_AUTO(timeline)

struct task_id {
	int32_t pid, tid;
};

/* A thread joins its process; a process starts with its parent's maps if `inherits_maps`. */
struct error *timeline_fork(struct timeline *timeline, uint64_t time, struct task_id child,
			    struct task_id parent, bool inherits_maps);
/* An exec also ends the process's maps. */
struct error *timeline_rename(struct timeline *timeline, uint64_t time, struct task_id task,
			      const char *comm, bool exec);
struct error *timeline_map(struct timeline *timeline, uint64_t time, int32_t pid,
			   const struct mapping *mapping);
struct error *timeline_map_kernel(struct timeline *timeline, uint64_t time,
				  const struct mapping *mapping);
/* Into the kernel of the guest that process `pid` runs; 0 stands for guests without their own. */
struct error *timeline_map_guest(struct timeline *timeline, uint64_t time, int32_t pid,
				 const struct mapping *mapping);

/* Whose work a process does. What the recorded command starts is part of the command. */
enum party { PARTY_OTHER, PARTY_COMMAND, PARTY_RECORDER, PARTIES };

struct error *timeline_set_party(struct timeline *timeline, uint64_t time, int32_t pid,
				 enum party party);
bool timeline_has_command(const struct timeline *timeline);

/* Maps without a time may be edited in place. Call this before looking, if more could follow. */
void timeline_seal(struct timeline *timeline);

struct forgetting {
	bool (*exists)(int32_t id); /* whether a process or thread has this id now */
	void (*seen)(struct object *object); /* told of every object that is still mapped */
};

/*
 * Keeps only the present, and drops the tasks that were missing at the last call too, since by now
 * their last samples have come. Every moment, name and space from before is void afterwards.
 */
struct error *timeline_forget(struct timeline *timeline, struct forgetting forgetting);
/* How many maps have been added since it last forgot. */
uint64_t timeline_growth(const struct timeline *timeline);

/* How things stood for one thread. It holds from `since` up to `until`, until the next change. */
struct moment {
	struct task_id task;
	uint64_t since, until;
	const char *comm; /* NULL if never named; equal names have one address */
	const struct space *user, *kernel, *guest_kernel;
	const struct space *before_exec; /* where the call to execve came from */
	enum party party; /* for sure only where whole CPUs were recorded */
};

void timeline_at(const struct timeline *timeline, struct task_id task, uint64_t time,
		 struct moment *out);

static inline bool moment_covers(const struct moment *moment, struct task_id task, uint64_t time)
{
	return moment->task.tid == task.tid && moment->task.pid == task.pid &&
	       time >= moment->since && time < moment->until;
}

struct comm_text {
	char text[256]; /* Linux keeps 15 bytes; Android's recorder stores whole package names */
};

/* The thread's name, or as perf shows one that was never named: ":1234". */
struct comm_text moment_comm(const struct moment *moment);
