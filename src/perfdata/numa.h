/*
 * The NUMA nodes of a recording's CPUs and physical memory. The caller owns the result, which
 * borrows the recording's features; any thread may read it.
 */
#pragma once

#include "perfdata/recording.h"

enum { NO_NODE = -1 };

struct numa_nodes {
	VEC(int32_t) of_cpu;
	uint64_t block_size;
	VEC(struct numa_memory {
		int32_t node;
		struct cursor blocks; /* a bitmap, in words */
	})
	memories;
};

/* What is absent or damaged has no node. Release the zeroed *out even after an error. */
MUST_USE struct error *numa_nodes_read(const struct recording *recording, struct numa_nodes *out);
void numa_nodes_release(struct numa_nodes *nodes);

int32_t numa_node_of_cpu(const struct numa_nodes *nodes, uint32_t cpu);
int32_t numa_node_of_memory(const struct numa_nodes *nodes, uint64_t physical_address);
