/*
 * These spell what the processor says about a sample, as `script` prints it. They keep no state, so
 * any thread may call them.
 */
#pragma once

#include "arch/arch.h"
#include "base/buffer.h"
#include "base/cursor.h"

/* "|OP LOAD|LVL L1 hit|SNP None|TLB L1 hit|LCK No|BLK  N/A" */
void spell_data_source(uint64_t source, struct buffer *out);
/* "/P/-/-/12/CALL/- " */
void spell_branch_flags(uint64_t flags, struct buffer *out);
/* "CALL", or "" where the processor did not say. */
const char *branch_type_name(uint64_t flags);
/* " ABI:2    AX:0x1    SP:0x7ffe454038 ", or nothing if there are no values. */
void spell_registers(enum arch arch, unsigned abi, uint64_t mask, struct cursor values,
		     struct buffer *out);
