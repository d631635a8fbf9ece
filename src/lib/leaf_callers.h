/*
 * Finds whether an arm64 function's caller is only in the link register, by reading the sampled
 * process's code. Only the thread that holds the drain uses it, perhaps in a signal handler.
 */
#pragma once

#include "resolve/unwind/chains.h"

enum { CACHED_LEAVES = 256 };

/* It starts as zero, and must be zeroed again when other code is mapped. */
struct leaf_callers {
	struct {
		uint64_t pc;
		bool in_link;
	} known[CACHED_LEAVES];
};

/* The return address that the chain lacks after its first address, or 0. */
uint64_t leaf_callers_find(struct leaf_callers *callers, int32_t pid, struct chain_top top);
