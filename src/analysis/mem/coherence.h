/*
 * What sampled accesses say about the caches' coherence, counted as `perf c2c` counts it. A HITM is
 * a load of a line that another core's cache held modified; Arm reports a peer's hit instead.
 * Either makes a load "contended". There is no state, so any thread may call these.
 */
#pragma once

#include "base/macros.h"

enum coherence_counter {
	COHERENCE_RECORDS,
	COHERENCE_LOCKED,
	COHERENCE_UNPARSED, /* neither a load nor a store */
	COHERENCE_UNMAPPED, /* no mapping is known for the code or the data */

	COHERENCE_LOADS,
	COHERENCE_LOAD_NO_ADDRESS,
	COHERENCE_LOAD_UNCACHED,
	COHERENCE_LOAD_IO,
	COHERENCE_LOAD_MISS,
	COHERENCE_FILL_BUFFER,
	COHERENCE_L1,
	COHERENCE_L2,
	COHERENCE_LLC, /* without the HITMs */
	COHERENCE_REMOTE_HIT,
	COHERENCE_LOCAL_HITM,
	COHERENCE_REMOTE_HITM,
	COHERENCE_LOCAL_PEER,
	COHERENCE_REMOTE_PEER,
	COHERENCE_LOCAL_DRAM,
	COHERENCE_REMOTE_DRAM,
	COHERENCE_EXCLUSIVE,
	COHERENCE_SHARED,
	COHERENCE_BLOCKED_BY_DATA,
	COHERENCE_BLOCKED_BY_ADDRESS,
	COHERENCE_COUNTED_TWICE, /* as from a remote cache, and as from remote DRAM */

	COHERENCE_STORES,
	COHERENCE_STORE_NO_ADDRESS,
	COHERENCE_STORE_UNCACHED,
	COHERENCE_STORE_L1_HIT,
	COHERENCE_STORE_L1_MISS,
	COHERENCE_STORE_NO_LEVEL,
	COHERENCE_COUNTERS
};

/* A set of counters has a bit for each. */
#define COUNTED(name) BIT(COHERENCE_##name)
#define COUNTED_HITM (COUNTED(LOCAL_HITM) | COUNTED(REMOTE_HITM))
#define COUNTED_PEER (COUNTED(LOCAL_PEER) | COUNTED(REMOTE_PEER))
#define COUNTED_CONTENDED (COUNTED_HITM | COUNTED_PEER)

struct coherence_counts {
	uint64_t of[COHERENCE_COUNTERS];
};

/* The counters that an access with this data_src adds to. */
uint64_t coherence_classify(uint64_t source, bool has_address, bool is_mapped);
void coherence_add(struct coherence_counts *counts, uint64_t counters, uint64_t samples);
uint64_t coherence_sum(const struct coherence_counts *counts, uint64_t counters);
