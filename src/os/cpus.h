/*
 * Sets of CPUs, and where each CPU sits in the machine. A set owns its numbers until cpus_release.
 * The functions keep no state, and threads may share a set that none of them changes.
 */
#pragma once

#include "base/notes.h"
#include "os/system.h"

#define CPU_FOLDER "/sys/devices/system/cpu"
#define CACHE_FOLDER CPU_FOLDER "/cpu%d/cache/index%d"

enum { MAX_CPUS = 16384 };

/* Rising, without repeats. A zeroed set is empty. */
struct cpus {
	VEC(int) numbers;
};

/* Replaces the set with a list such as "0-3,8". */
MUST_USE struct error *cpus_parse(const char *text, struct cpus *out);
MUST_USE struct error *cpus_online(const struct system *system, struct cpus *out);
bool cpus_has(const struct cpus *cpus, int cpu);
/* Writes "0-3,8". */
void cpus_spell(const struct cpus *cpus, struct buffer *out);
DEFINE_RELEASE(cpus, vec, numbers)

/* A number that changes each time the CPU comes online; 0 if the kernel does not tell. */
uint64_t cpu_incarnation(const struct system *system, int cpu);
/* A note on CPUs that came online too late to have events, if there are any. */
void cpus_explain_missed(const struct cpus *missed, struct notes *notes);

/* What the kernel does not tell is 0. */
struct cpu_position {
	int socket, die, core;
};

struct cpu_position cpu_position(const struct system *system, int cpu);
/* Cores of one cluster share a resource, such as an L2 cache. */
int cpu_cluster(const struct system *system, int cpu);

/* Its id is the first of the CPUs that share it. */
struct cpu_cache {
	int level, id;
};

/* Takes `offered` if it is of that level or, for level 0, beyond *best, which starts zeroed. */
static inline void cpu_cache_offer(struct cpu_cache *best, int level, struct cpu_cache offered)
{
	if (offered.level > best->level && (!level || offered.level == level))
		*best = offered;
}

/* The CPU's cache of that level, or with 0 its last. The result's level is 0 if there is none. */
struct cpu_cache cpu_cache(const struct system *system, int cpu, int level);
/* The CPU's memory node. */
int cpu_node(const struct system *system, int cpu);
