/* The numbers of the perf.data container: its magic, its header's sizes, and its features. */
#pragma once

#include "base/macros.h"

/* "PERFILE2" as a little-endian word. A file stores it in its writer's byte order. */
#define FILE_MAGIC UINT64_C(0x32454c4946524550)
#define FILE_MAGIC_OLD "PERFFILE"

enum {
	FILE_HEADER_SIZE = 104,
	FILE_HEADER_SIZE_OLD = 72, /* without the feature bitmap */
	PIPE_HEADER_SIZE = 16,
	FILE_SECTION_SIZE = 16,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_CACHE = 20,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_MEM_TOPOLOGY = 22,
	FEATURE_CLOCKID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_BPF_PROG_INFO = 25,
	FEATURE_BPF_BTF = 26,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_PMU_CAPS = 31,
	FEATURE_CPU_DOMAIN_INFO = 32,
	FEATURE_E_MACHINE = 33,
	FEATURE_CLN_SIZE = 34,
	FEATURE_LAST_OF_PERF = FEATURE_CLN_SIZE,

	/* tacho's own, each with a version. */
	FEATURE_NAMES = 240,
	FEATURE_RUNS = 244,
	FEATURE_CPU_USE = 245,
	FEATURE_COMMAND_LINES = 247,
	FEATURE_CALLS = 249,
	FEATURE_MARKERS = 251,
	FEATURE_CLUSTERS = 252,

	FEATURE_LIMIT = 256,
};

/*
 * A recording gets its features when it ends. So that a killed one has them too, tacho puts this
 * word right after the attribute table, then FEATURE and TRACING_DATA records as in a pipe, up to
 * the start of the data. It reads "TACHOPR1".
 */
#define PREFACE_MAGIC UINT64_C(0x3152504f48434154)
