/* The records in a ring buffer or a perf.data file. */
#pragma once

#include "base/macros.h"

/* Every record opens with u32 type, u16 misc and u16 size, which includes these eight bytes. */
enum { RECORD_MISC_AT = 4, RECORD_SIZE_AT = 6, RECORD_HEADER_SIZE = 8, RECORD_MAX_SIZE = 65535 };

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_THROTTLE = 5,
	RECORD_UNTHROTTLE = 6,
	RECORD_FORK = 7,
	RECORD_READ = 8,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_AUX = 11,
	RECORD_ITRACE_START = 12,
	RECORD_LOST_SAMPLES = 13,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	RECORD_NAMESPACES = 16,
	RECORD_KSYMBOL = 17,
	RECORD_BPF_EVENT = 18,
	RECORD_CGROUP = 19,
	RECORD_TEXT_POKE = 20,
	RECORD_AUX_OUTPUT_HW_ID = 21,
	RECORD_CALLCHAIN_DEFERRED = 22,

	/* Made by the recorder. They have no trailer and no time. */
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_STAT_CONFIG = 75,
	RECORD_STAT = 76,
	RECORD_STAT_ROUND = 77,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_BPF_METADATA = 84,
	RECORD_SCHEDSTAT_CPU = 85,
	RECORD_SCHEDSTAT_DOMAIN = 86,
	RECORD_TYPE_LIMIT,
};

/* Android's recorder numbers its own from here, and keeps the high half of their size in misc. */
enum { RECORD_ANDROID_FIRST = 32768, RECORD_ANDROID_TRACING_DATA = 32777 };

/* The low bits of misc. */
enum cpu_mode {
	MODE_UNKNOWN,
	MODE_KERNEL,
	MODE_USER,
	MODE_HYPERVISOR,
	MODE_GUEST_KERNEL,
	MODE_GUEST_USER,
};

/* Of a machine that runs guests. */
enum kvm_side { SIDE_BOTH, SIDE_HOST, SIDE_GUEST };

static inline bool mode_is_guest(enum cpu_mode mode)
{
	return mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER;
}

/* The high bits of misc mean different things in different records. */
enum {
	MISC_MODE_MASK = 7,
	MISC_MAPS_TIMED_OUT = 1 << 12,
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_FORK_WITHOUT_MAPS = 1 << 13,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_EXACT_IP = 1 << 14,
	MISC_SWITCH_PREEMPTED = 1 << 14,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_BY_FILTER = 1 << 15,
};

/* A call-chain entry from CONTEXT_LOWEST up is a marker: it gives the mode of those after it. */
#define CONTEXT_HYPERVISOR ((uint64_t)(-32))
#define CONTEXT_KERNEL ((uint64_t)(-128))
#define CONTEXT_USER ((uint64_t)(-512))
#define CONTEXT_USER_DEFERRED ((uint64_t)(-640))
#define CONTEXT_GUEST ((uint64_t)(-2048))
#define CONTEXT_GUEST_KERNEL ((uint64_t)(-2176))
#define CONTEXT_GUEST_USER ((uint64_t)(-2560))
#define CONTEXT_LOWEST ((uint64_t)(-4095))

enum regs_abi { REGS_ABI_NONE, REGS_ABI_32, REGS_ABI_64 };
