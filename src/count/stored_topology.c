#include "count/stored_topology.h"

static void skip_texts(struct cursor *in)
{
	for (uint32_t count = cursor_u32(in); count && !in->overrun; count--)
		feature_text(in);
}

static int id_at(struct cursor ids, uint64_t index)
{
	cursor_skip(&ids, index * sizeof(uint32_t));

	int32_t id = (int32_t)cursor_u32(&ids);
	return MAX(id, 0);
}

static bool find_position(const struct recording *recording, struct location *location)
{
	struct cursor counts = recording_feature(recording, FEATURE_NRCPUS);
	struct cursor in = recording_feature(recording, FEATURE_CPU_TOPOLOGY);
	uint64_t cpus = cursor_u32(&counts), cpu = (uint64_t)location->cpu;

	skip_texts(&in);
	skip_texts(&in);

	struct cursor pairs = cursor_split_array(&in, cpus, 2 * sizeof(uint32_t));
	if (pairs.overrun || cpu >= cpus)
		return false;
	/* Older files end here, and their die is 0. */
	skip_texts(&in);
	location->position = (struct cpu_position){
		.core = id_at(pairs, 2 * cpu),
		.socket = id_at(pairs, 2 * cpu + 1),
		.die = id_at(cursor_split_array(&in, cpus, sizeof(uint32_t)), cpu),
	};
	return true;
}

static bool find_node(const struct recording *recording, struct location *location)
{
	struct cursor in = recording_feature(recording, FEATURE_NUMA_TOPOLOGY);

	for (uint32_t count = cursor_u32(&in); count && !in.overrun; count--) {
		SCOPED(cpus) cpus = { 0 };

		location->node = (int)(cursor_u32(&in) & INT32_MAX);
		cursor_skip(&in, 2 * sizeof(uint64_t));
		error_free(cpus_parse(feature_text(&in), &cpus));
		if (cpus_has(&cpus, location->cpu))
			return true;
	}
	return false;
}

struct error *stored_topology_locate(const struct recording *recording, enum grouping grouping,
				     struct location *location)
{
	if (grouping == BY_NOTHING || grouping == BY_CPU || grouping == BY_THREAD ||
	    (grouping == BY_NODE ? find_node(recording, location)
				 : find_position(recording, location)))
		return NULL;
	return error_new(ERROR_NOT_FOUND,
			 "%s does not say where CPU %d was\nUse -A for a line for each CPU.",
			 recording->path, location->cpu);
}
