/*
 * What a call chain lacks that the kernel or the processor made: the caller of an arm64 leaf, or
 * the root above the branch records. A cache remembers the answer for each address, so each thread
 * has its own, and must not use it after a DSO that it has met is freed.
 */
#pragma once

#include "maps/addr_space.h"

enum { CACHED_CHAIN_FACTS = 1 << 12 };

/* It starts as zero. */
struct chain_cache {
	struct chain_fact {
		struct dso *dso;
		uint64_t offset;
		uint8_t value;
	} callers[CACHED_CHAIN_FACTS], roots[CACHED_CHAIN_FACTS];
};

struct chain_top {
	uint64_t pc, link; /* the registers */
	uint64_t next; /* the chain's first return address, or 0 */
};

/* The return address that belongs between `pc` and `next` in an arm64 chain, or 0. */
uint64_t chain_leaf_caller(struct chain_cache *cache, const struct addr_space *space,
			   struct chain_top top);

/* Whether the code at `address` is known not to be where a thread begins. */
bool chain_lacks_root(struct chain_cache *cache, const struct addr_space *space, uint64_t address);

/* Whether a stack that has reached this function lacks nothing of the program's own. */
bool chain_starts_at(const char *function);
