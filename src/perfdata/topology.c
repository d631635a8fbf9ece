#include "perfdata/topology.h"

static struct cursor take_siblings(struct cursor *in)
{
	struct cursor start = *in;

	for (uint32_t count = cursor_u32(in); count && !in->overrun; count--)
		feature_text(in);
	return start;
}

struct topology topology_read(const struct recording *recording)
{
	struct cursor counts = recording_feature(recording, FEATURE_NRCPUS);
	struct cursor in = recording_feature(recording, FEATURE_CPU_TOPOLOGY);
	uint32_t cpus = cursor_u32(&counts);
	struct topology topology = { .socket_siblings = take_siblings(&in) };

	topology.thread_siblings = take_siblings(&in);
	if (cursor_left(&in)) {
		topology.positions = cursor_split_array(&in, cpus, 2 * sizeof(uint32_t));
		topology.cpu_count = in.overrun ? 0 : cpus;
	}
	if (topology.cpu_count && cursor_left(&in)) {
		topology.die_siblings = take_siblings(&in);
		topology.dies = cursor_split_array(&in, cpus, sizeof(uint32_t));
		topology.has_dies = !in.overrun;
	}
	topology.damaged = in.overrun;
	return topology;
}

static int id_at(struct cursor ids, uint64_t index)
{
	cursor_skip(&ids, index * sizeof(uint32_t));
	return (int32_t)cursor_u32(&ids);
}

struct cpu_position topology_position(const struct topology *topology, uint32_t cpu)
{
	return (struct cpu_position){
		.core = id_at(topology->positions, 2 * (uint64_t)cpu),
		.socket = id_at(topology->positions, 2 * (uint64_t)cpu + 1),
		.die = topology->has_dies ? id_at(topology->dies, cpu) : 0,
	};
}

struct topology_node topology_next_node(struct cursor *in)
{
	struct topology_node node = { .number = cursor_u32(in) };

	node.total_kib = cursor_u64(in);
	node.free_kib = cursor_u64(in);
	node.cpus = feature_text(in);
	return node;
}
