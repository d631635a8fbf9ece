/*
 * What perf_event_open takes to describe an event. The numbers are spelled out here because
 * installed kernel headers lag behind the kernels and files that tacho meets. An attribute is a
 * plain value that points to nothing, for any thread.
 */
#pragma once

#include "base/macros.h"

/* The kernel's perf_event_attr, with its bit fields as one word of ATTR_* flags. */
struct event_attr {
	uint32_t type, size;
	uint64_t config;
	uint64_t period; /* a frequency under ATTR_FREQ */
	uint64_t sample_type, read_format, flags;
	uint32_t wakeup; /* samples, or bytes under ATTR_WATERMARK */
	uint32_t breakpoint_type;
	uint64_t config1, config2; /* a breakpoint's address and length */
	uint64_t branch_sample_type, user_regs;
	uint32_t user_stack_size;
	int32_t clockid;
	uint64_t intr_regs;
	uint32_t aux_watermark;
	uint16_t max_stack, spare;
	uint32_t aux_sample_size, aux_action;
	uint64_t sig_data, config3, config4;
};

enum {
	ATTR_SIZE_OLDEST = 64,
	ATTR_SIZE_PORTABLE = 128, /* the longest that perf 6.1 reads */
};

enum {
	EVENT_TYPE_HARDWARE,
	EVENT_TYPE_SOFTWARE,
	EVENT_TYPE_TRACEPOINT,
	EVENT_TYPE_CACHE,
	EVENT_TYPE_RAW,
	EVENT_TYPE_BREAKPOINT,
};

enum { HARDWARE_CYCLES = 0, HARDWARE_INSTRUCTIONS = 1, HARDWARE_BRANCHES = 4 };

enum {
	SOFTWARE_CPU_CLOCK,
	SOFTWARE_TASK_CLOCK,
	SOFTWARE_PAGE_FAULTS,
	SOFTWARE_CONTEXT_SWITCHES,
	SOFTWARE_CPU_MIGRATIONS,
	SOFTWARE_MINOR_FAULTS,
	SOFTWARE_MAJOR_FAULTS,
	SOFTWARE_ALIGNMENT_FAULTS,
	SOFTWARE_EMULATION_FAULTS,
	SOFTWARE_DUMMY,
	SOFTWARE_BPF_OUTPUT,
	SOFTWARE_CGROUP_SWITCHES,
};

#define ATTR_DISABLED BIT(0)
#define ATTR_INHERIT BIT(1)
#define ATTR_PINNED BIT(2)
#define ATTR_EXCLUSIVE BIT(3)
#define ATTR_EXCLUDE_USER BIT(4)
#define ATTR_EXCLUDE_KERNEL BIT(5)
#define ATTR_EXCLUDE_HV BIT(6)
#define ATTR_EXCLUDE_IDLE BIT(7)
#define ATTR_MMAP BIT(8)
#define ATTR_COMM BIT(9)
#define ATTR_FREQ BIT(10)
#define ATTR_INHERIT_STAT BIT(11)
#define ATTR_ENABLE_ON_EXEC BIT(12)
#define ATTR_TASK BIT(13)
#define ATTR_WATERMARK BIT(14)
#define ATTR_MMAP_DATA BIT(17)
#define ATTR_SAMPLE_ID_ALL BIT(18)
#define ATTR_EXCLUDE_HOST BIT(19)
#define ATTR_EXCLUDE_GUEST BIT(20)
#define ATTR_EXCLUDE_CALLCHAIN_KERNEL BIT(21)
#define ATTR_EXCLUDE_CALLCHAIN_USER BIT(22)
#define ATTR_MMAP2 BIT(23)
#define ATTR_COMM_EXEC BIT(24)
#define ATTR_USE_CLOCKID BIT(25)
#define ATTR_CONTEXT_SWITCH BIT(26)
#define ATTR_WRITE_BACKWARD BIT(27)
#define ATTR_NAMESPACES BIT(28)
#define ATTR_KSYMBOL BIT(29)
#define ATTR_BPF_EVENT BIT(30)
#define ATTR_AUX_OUTPUT BIT(31)
#define ATTR_CGROUP BIT(32)
#define ATTR_TEXT_POKE BIT(33)
#define ATTR_BUILD_ID BIT(34)
#define ATTR_INHERIT_THREAD BIT(35)
#define ATTR_REMOVE_ON_EXEC BIT(36)
#define ATTR_SIGTRAP BIT(37)
#define ATTR_DEFER_CALLCHAIN BIT(38)
#define ATTR_DEFER_OUTPUT BIT(39)

#define ATTR_PRECISE_SHIFT 15
#define ATTR_PRECISE_MASK (UINT64_C(3) << ATTR_PRECISE_SHIFT)

#define SAMPLE_IP BIT(0)
#define SAMPLE_TID BIT(1)
#define SAMPLE_TIME BIT(2)
#define SAMPLE_ADDR BIT(3)
#define SAMPLE_READ BIT(4)
#define SAMPLE_CALLCHAIN BIT(5)
#define SAMPLE_ID BIT(6)
#define SAMPLE_CPU BIT(7)
#define SAMPLE_PERIOD BIT(8)
#define SAMPLE_STREAM_ID BIT(9)
#define SAMPLE_RAW BIT(10)
#define SAMPLE_BRANCH_STACK BIT(11)
#define SAMPLE_REGS_USER BIT(12)
#define SAMPLE_STACK_USER BIT(13)
#define SAMPLE_WEIGHT BIT(14)
#define SAMPLE_DATA_SRC BIT(15)
#define SAMPLE_IDENTIFIER BIT(16)
#define SAMPLE_TRANSACTION BIT(17)
#define SAMPLE_REGS_INTR BIT(18)
#define SAMPLE_PHYS_ADDR BIT(19)
#define SAMPLE_AUX BIT(20)
#define SAMPLE_CGROUP BIT(21)
#define SAMPLE_DATA_PAGE_SIZE BIT(22)
#define SAMPLE_CODE_PAGE_SIZE BIT(23)
#define SAMPLE_WEIGHT_STRUCT BIT(24)

#define READ_TIME_ENABLED BIT(0)
#define READ_TIME_RUNNING BIT(1)
#define READ_ID BIT(2)
#define READ_GROUP BIT(3)
#define READ_LOST BIT(4)

#define BRANCH_USER BIT(0)
#define BRANCH_KERNEL BIT(1)
#define BRANCH_HV BIT(2)
#define BRANCH_ANY BIT(3)
#define BRANCH_ANY_CALL BIT(4)
#define BRANCH_ANY_RETURN BIT(5)
#define BRANCH_IND_CALL BIT(6)
#define BRANCH_ABORT_TX BIT(7)
#define BRANCH_IN_TX BIT(8)
#define BRANCH_NO_TX BIT(9)
#define BRANCH_COND BIT(10)
#define BRANCH_CALL_STACK BIT(11)
#define BRANCH_IND_JUMP BIT(12)
#define BRANCH_CALL BIT(13)
#define BRANCH_NO_FLAGS BIT(14)
#define BRANCH_NO_CYCLES BIT(15)
#define BRANCH_TYPE_SAVE BIT(16)
#define BRANCH_HW_INDEX BIT(17)
#define BRANCH_PRIV_SAVE BIT(18)
#define BRANCH_COUNTERS BIT(19)

static inline unsigned attr_precision(const struct event_attr *attr)
{
	return (unsigned)((attr->flags & ATTR_PRECISE_MASK) >> ATTR_PRECISE_SHIFT);
}

/* The shortest size that holds all of its fields, but no less than ATTR_SIZE_PORTABLE. */
static inline uint32_t attr_least_size(const struct event_attr *attr)
{
	if (attr->config4)
		return sizeof(*attr);
	return attr->config3 ? offsetof(struct event_attr, config4) : ATTR_SIZE_PORTABLE;
}

/* An event that never fires. It is opened for the sake of the records that come with it. */
static inline bool attr_is_dummy(const struct event_attr *attr)
{
	return attr->type == EVENT_TYPE_SOFTWARE && attr->config == SOFTWARE_DUMMY;
}

/* Its period is in nanoseconds. */
static inline bool attr_is_clock(const struct event_attr *attr)
{
	return attr->type == EVENT_TYPE_SOFTWARE && attr->config <= SOFTWARE_TASK_CLOCK;
}
