#include "perfdata/numa.h"

#include "perfdata/topology.h"

enum { MEMORY_TOPOLOGY_VERSION = 1, MOST_NODES = 1024 };

static MUST_USE struct error *read_cpus(struct cursor in, struct numa_nodes *out)
{
	uint32_t count = cursor_u32(&in);

	for (uint32_t i = 0; i < MIN(count, MOST_NODES) && !in.overrun; i++) {
		struct topology_node node = topology_next_node(&in);
		SCOPED(cpus) cpus = { 0 };
		AUTO(error) *error = cpus_parse(node.cpus, &cpus);

		if (error && error->kind == ERROR_NO_MEMORY)
			return TAKE(error);
		vec_for_each(cpu, &cpus.numbers) {
			while (out->of_cpu.count <= (size_t)*cpu)
				TRY_ALLOC(vec_push(&out->of_cpu, NO_NODE));
			out->of_cpu.items[*cpu] = (int32_t)(node.number & INT32_MAX);
		}
	}
	return NULL;
}

static MUST_USE struct error *read_memories(struct cursor in, struct numa_nodes *out)
{
	if (cursor_u64(&in) != MEMORY_TOPOLOGY_VERSION)
		return NULL;
	out->block_size = cursor_u64(&in);

	uint64_t count = cursor_u64(&in);
	for (uint64_t i = 0; i < MIN(count, MOST_NODES) && out->block_size && !in.overrun; i++) {
		struct numa_memory memory = { .node = (int32_t)(cursor_u64(&in) & INT32_MAX) };

		cursor_skip(&in, sizeof(uint64_t)); /* the number of bits, which follows again */

		uint64_t bits = cursor_u64(&in);
		memory.blocks =
			cursor_split_array(&in, bits / 64 + !!(bits % 64), sizeof(uint64_t));
		TRY_ALLOC(vec_push(&out->memories, memory));
	}
	return NULL;
}

struct error *numa_nodes_read(const struct recording *recording, struct numa_nodes *out)
{
	TRY(read_cpus(recording_feature(recording, FEATURE_NUMA_TOPOLOGY), out));
	return read_memories(recording_feature(recording, FEATURE_MEM_TOPOLOGY), out);
}

void numa_nodes_release(struct numa_nodes *nodes)
{
	vec_release(&nodes->of_cpu);
	vec_release(&nodes->memories);
}

int32_t numa_node_of_cpu(const struct numa_nodes *nodes, uint32_t cpu)
{
	return cpu < nodes->of_cpu.count ? nodes->of_cpu.items[cpu] : NO_NODE;
}

int32_t numa_node_of_memory(const struct numa_nodes *nodes, uint64_t physical_address)
{
	vec_for_each(memory, &nodes->memories) {
		uint64_t block = physical_address / nodes->block_size;
		struct cursor words = memory->blocks;

		cursor_skip(&words, block / 64 * sizeof(uint64_t));
		if (cursor_u64(&words) & BIT(block % 64))
			return memory->node;
	}
	return NO_NODE;
}
