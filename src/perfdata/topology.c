#include "perfdata/topology.h"

#include "base/ranges.h"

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

struct cpu_cache topology_cache(const struct recording *recording, int cpu, int level)
{
	struct cursor in = recording_feature(recording, FEATURE_CACHE);
	struct cpu_cache best = { 0 };

	if (cursor_u32(&in) != CACHES_VERSION)
		return best;
	for (uint32_t count = cursor_u32(&in); count && !in.overrun; count--) {
		SCOPED(ranges) sharers = { 0 };
		struct cpu_cache cache = { .level = (int)(cursor_u32(&in) & UINT8_MAX) };

		cursor_skip(&in, 3 * sizeof(uint32_t)); /* line size, sets and ways */
		feature_text(&in); /* type */
		feature_text(&in); /* size */

		AUTO(error) *error = ranges_parse(&sharers, feature_text(&in), MAX_CPUS - 1);
		if (error || !ranges_contain(&sharers, (uint32_t)cpu))
			continue;
		cache.id = (int)sharers.spans.items[0].first;
		cpu_cache_offer(&best, level, cache);
	}
	return best;
}

bool topology_cluster(const struct recording *recording, uint32_t cpu, int *out)
{
	struct cursor in = recording_feature(recording, FEATURE_CLUSTERS);

	if (cursor_u32(&in) != CLUSTERS_VERSION)
		return false;

	uint32_t count = cursor_u32(&in);
	*out = id_at(cursor_split_array(&in, count, sizeof(uint32_t)), cpu) & INT32_MAX;
	return cpu < count && !in.overrun;
}
