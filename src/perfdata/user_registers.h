/* Reads one of a sample's user registers. There is no state, so any thread may call this. */
#pragma once

#include "perfdata/sample.h"

/* `mask` is the attribute's, and `bit` the register's in it. False if the sample lacks that. */
static inline bool sample_user_register(const struct sample_tail *tail, uint64_t mask, unsigned bit,
					uint64_t *out)
{
	struct cursor in = tail->user_regs;

	cursor_skip(&in, (size_t)__builtin_popcountll(mask & (BIT(bit) - 1)) * sizeof(uint64_t));
	*out = cursor_u64(&in) & (tail->user_abi == REGS_ABI_32 ? UINT32_MAX : UINT64_MAX);
	return mask & BIT(bit) && !in.overrun;
}
