/* The parts of the header that describe hardware. Each reads one feature, and adds whole lines. */
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

/* Damage shows as an overrun of `in`; what was added is then taken back. */
typedef void header_part(struct cursor *in, struct buffer *out);
/* The same for a part that draws on several features. It returns false for damage. */
typedef bool header_summary(const struct recording *recording, struct buffer *out);

header_part header_cpu_counts, header_total_memory, header_numa_topology, header_pmu_mappings,
	header_caches, header_memory_topology, header_cpu_capabilities, header_pmu_capabilities,
	header_hybrid_topology, header_elf_machine, header_cache_line;
header_summary header_cpu_topology;

/* Adds the next string of a feature, safe for a terminal, between two texts. */
void header_add_text(struct buffer *out, const char *before, struct cursor *in, const char *after);
