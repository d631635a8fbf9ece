#include "count/stored_topology.h"

#include "perfdata/topology.h"

static bool find_position(const struct recording *recording, struct reading_origin *origin)
{
	struct topology topology = topology_read(recording);

	if ((uint32_t)origin->cpu >= topology.placed_cpus)
		return false;

	struct cpu_position at = topology_position(&topology, (uint32_t)origin->cpu);
	origin->position = (struct cpu_position){ .core = MAX(at.core, 0),
						  .socket = MAX(at.socket, 0),
						  .die = MAX(at.die, 0) };
	return true;
}

static bool find_node(const struct recording *recording, struct reading_origin *origin)
{
	struct cursor in = recording_feature(recording, FEATURE_NUMA_TOPOLOGY);

	for (uint32_t count = cursor_u32(&in); count && !in.overrun; count--) {
		SCOPED(cpus) cpus = { 0 };
		struct stored_node node = topology_next_node(&in);

		origin->node = (int)(node.number & INT32_MAX);
		error_free(cpus_parse(node.cpus, &cpus));
		if (cpus_has(&cpus, origin->cpu))
			return true;
	}
	return false;
}

struct error *stored_topology_locate(const struct recording *recording, enum grouping grouping,
				     struct reading_origin *origin)
{
	if (grouping == BY_NOTHING || grouping == BY_CPU || grouping == BY_THREAD ||
	    (grouping == BY_NODE ? find_node(recording, origin) : find_position(recording, origin)))
		return NULL;
	return error_new(ERROR_NOT_FOUND,
			 "%s does not say where CPU %d was\nUse -A for a line for each CPU.",
			 recording->path, origin->cpu);
}
