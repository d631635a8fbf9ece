/*
 * Where a recording says that its CPUs were: sockets, cores, dies and NUMA nodes. The results point
 * into the recording's features, and any thread may read them.
 */
#pragma once

#include "os/cpus.h"
#include "perfdata/recording.h"

/* The parts of FEATURE_CPU_TOPOLOGY. It grew twice: by each CPU's core and socket, then by dies. */
struct topology {
	/* Each is a count, and that many lists of CPUs as texts. */
	struct cursor socket_siblings, thread_siblings, die_siblings;
	uint32_t cpu_count; /* how many have a position */
	bool has_dies, damaged;
	struct cursor positions, dies;
};

struct topology topology_read(const struct recording *recording);
/* Of a CPU below `cpu_count`. An offline one has -1; the die is 0 unless `has_dies`. */
struct cpu_position topology_position(const struct topology *topology, uint32_t cpu);

/* FEATURE_NUMA_TOPOLOGY is a count, and that many of these. */
struct topology_node {
	uint32_t number;
	uint64_t total_kib, free_kib;
	const char *cpus;
};

struct topology_node topology_next_node(struct cursor *in);

enum { CACHES_VERSION = 1, CLUSTERS_VERSION = 1 };

/* As cpu_cache, from FEATURE_CACHE. */
struct cpu_cache topology_cache(const struct recording *recording, int cpu, int level);
/* False if the recording does not say. */
MUST_USE bool topology_cluster(const struct recording *recording, uint32_t cpu, int *out);
