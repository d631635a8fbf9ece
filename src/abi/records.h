/* The numbers of the records in a ring buffer or a perf.data file. */
#pragma once

#include "base/macros.h"

/* Every record opens with u32 type, u16 misc and u16 size, which includes these eight bytes. */
enum { RECORD_MISC_AT = 4, RECORD_SIZE_AT = 6, RECORD_HEADER_SIZE = 8, RECORD_MAX_SIZE = 65535 };

/* In rising order. Those from RECORD_ATTR on are the recorder's, with no trailer and no time. */
#define RECORD_TYPES(X)                  \
	X(RECORD_MMAP, 1)                \
	X(RECORD_LOST, 2)                \
	X(RECORD_COMM, 3)                \
	X(RECORD_EXIT, 4)                \
	X(RECORD_THROTTLE, 5)            \
	X(RECORD_UNTHROTTLE, 6)          \
	X(RECORD_FORK, 7)                \
	X(RECORD_READ, 8)                \
	X(RECORD_SAMPLE, 9)              \
	X(RECORD_MMAP2, 10)              \
	X(RECORD_AUX, 11)                \
	X(RECORD_ITRACE_START, 12)       \
	X(RECORD_LOST_SAMPLES, 13)       \
	X(RECORD_SWITCH, 14)             \
	X(RECORD_SWITCH_CPU_WIDE, 15)    \
	X(RECORD_NAMESPACES, 16)         \
	X(RECORD_KSYMBOL, 17)            \
	X(RECORD_BPF_EVENT, 18)          \
	X(RECORD_CGROUP, 19)             \
	X(RECORD_TEXT_POKE, 20)          \
	X(RECORD_AUX_OUTPUT_HW_ID, 21)   \
	X(RECORD_CALLCHAIN_DEFERRED, 22) \
	X(RECORD_ATTR, 64)               \
	X(RECORD_EVENT_TYPE, 65)         \
	X(RECORD_TRACING_DATA, 66)       \
	X(RECORD_BUILD_ID, 67)           \
	X(RECORD_FINISHED_ROUND, 68)     \
	X(RECORD_ID_INDEX, 69)           \
	X(RECORD_AUXTRACE_INFO, 70)      \
	X(RECORD_AUXTRACE, 71)           \
	X(RECORD_AUXTRACE_ERROR, 72)     \
	X(RECORD_THREAD_MAP, 73)         \
	X(RECORD_CPU_MAP, 74)            \
	X(RECORD_STAT_CONFIG, 75)        \
	X(RECORD_STAT, 76)               \
	X(RECORD_STAT_ROUND, 77)         \
	X(RECORD_EVENT_UPDATE, 78)       \
	X(RECORD_TIME_CONV, 79)          \
	X(RECORD_FEATURE, 80)            \
	X(RECORD_COMPRESSED, 81)         \
	X(RECORD_FINISHED_INIT, 82)      \
	X(RECORD_COMPRESSED2, 83)        \
	X(RECORD_BPF_METADATA, 84)       \
	X(RECORD_SCHEDSTAT_CPU, 85)      \
	X(RECORD_SCHEDSTAT_DOMAIN, 86)

#define RECORD_ENUMERATOR(type, number) type = (number),
enum record_type { RECORD_TYPES(RECORD_ENUMERATOR) RECORD_TYPE_LIMIT };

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

/* Whose samples or counts are wanted, on a machine that runs guests. */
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
