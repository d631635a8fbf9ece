/*
 * What a sample says about a memory access (its data_src), in perf's words. The functions append to
 * `out` and keep no state, so any thread may call them.
 */
#pragma once

#include "abi/attr.h"
#include "base/buffer.h"

/* The lowest bits of data_src. "Any" also has those of a prefetch and of an instruction fetch. */
enum { DATA_SOURCE_LOAD = 2, DATA_SOURCE_STORE = 4, DATA_SOURCE_ANY_OPERATION = 30 };

/* Each spells one part of data_src, such as "LOAD", "L1 hit", "HitM", "L2 miss" or " Data". */
void data_source_operation(uint64_t source, struct buffer *out);
void data_source_level(uint64_t source, struct buffer *out);
void data_source_snoop(uint64_t source, struct buffer *out);
void data_source_tlb(uint64_t source, struct buffer *out);
void data_source_lock(uint64_t source, struct buffer *out);
void data_source_blocked(uint64_t source, struct buffer *out);

static inline bool event_is_page_fault(const struct event_attr *attr)
{
	return attr->type == EVENT_TYPE_SOFTWARE &&
	       (attr->config == SOFTWARE_PAGE_FAULTS || attr->config == SOFTWARE_MINOR_FAULTS ||
		attr->config == SOFTWARE_MAJOR_FAULTS);
}

/* "4K" */
void page_size_text(uint64_t size, struct buffer *out);

/* An access is in one class of each of four groups: operation, cache, memory and TLB. */
enum access_class {
	ACCESS_LOAD,
	ACCESS_STORE,
	ACCESS_LOAD_AND_STORE,
	ACCESS_PREFETCH,
	ACCESS_EXECUTE,
	ACCESS_OTHER_OPERATION,

	ACCESS_L1,
	ACCESS_L2,
	ACCESS_L3,
	ACCESS_L4,
	ACCESS_L1_BUFFER,
	ACCESS_L2_BUFFER,
	ACCESS_OTHER_CACHE,

	ACCESS_RAM,
	ACCESS_MEMORY_SIDE_CACHE,
	ACCESS_UNCACHED,
	ACCESS_CXL,
	ACCESS_IO,
	ACCESS_PERSISTENT,
	ACCESS_OTHER_MEMORY,

	ACCESS_L1_TLB,
	ACCESS_L2_TLB,
	ACCESS_SOME_TLB,
	ACCESS_TLB_MISS,
	ACCESS_OTHER_TLB,
	ACCESS_CLASSES
};

/* A bit for each of its four classes. */
uint64_t data_source_classes(uint64_t source);
