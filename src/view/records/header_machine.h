/*
 * The parts of the header that describe hardware and need more than a template. Each reads one
 * feature and adds whole lines. They keep no state, so any thread may call them.
 */
#pragma once

#include "perfdata/recording.h"
#include "view/records/template.h"

/* Damage shows as an overrun of `in`; what was added is then taken back. */
typedef void header_part(struct cursor *in, struct buffer *out);
/* The same for a part that draws on several features. It returns false for damage. */
typedef bool header_summary(const struct recording *recording, struct buffer *out);

header_part header_cpu_counts, header_numa_topology, header_pmu_mappings, header_caches,
	header_memory_topology, header_capabilities, header_pmu_capabilities;
header_summary header_cpu_topology;
