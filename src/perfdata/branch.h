/*
 * The entries of a sample's branch stack, such as Intel's LBR fills. They are plain values, for any
 * thread.
 */
#pragma once

#include "base/cursor.h"

struct branch_entry {
	uint64_t from, to;
	uint64_t flags; /* as a little-endian machine lays them out */
};

/* A big-endian compiler fills bit fields from the top of the word. */
static inline uint64_t branch_flags_from_top(uint64_t word)
{
	static const uint8_t widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };
	uint64_t flags = 0;
	unsigned used = 0;

	for (size_t i = 0; i < COUNT_OF(widths); used += widths[i++])
		flags |= word << used >> (64 - widths[i]) << used;
	return flags;
}

static inline struct branch_entry branch_read(struct cursor *in)
{
	struct branch_entry branch;

	branch.from = cursor_u64(in);
	branch.to = cursor_u64(in);
	branch.flags = cursor_u64(in);
	if (in->swapped != HOST_IS_BIG_ENDIAN)
		branch.flags = branch_flags_from_top(branch.flags);
	return branch;
}
