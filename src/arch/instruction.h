/*
 * Decodes a machine instruction just far enough to tell where control goes next, and what becomes
 * of the three registers that lead to the caller. It keeps no state, so any thread may call it.
 */
#pragma once

#include <assert.h>

#include "arch/arch.h"
#include "base/cursor.h"

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH, /* to the target, or to the next */
	FLOW_COMPUTED, /* a jump through a register: a switch, or a tail call */
	FLOW_RETURN, /* to where the link register points; a tail call comes to the same */
	FLOW_STOP, /* a trap, or not understood */
};

/* x86 has no link register: its return is taken to pop one. */
enum tracked_register { TRACKED_SP, TRACKED_FP, TRACKED_LINK, UNTRACKED };

enum move_kind {
	MOVE_SET, /* the register becomes base + offset */
	MOVE_LOAD, /* or what is stored there */
	MOVE_STORE,
};

struct register_move {
	enum move_kind kind;
	enum tracked_register subject, base; /* an untracked base stands for anything unknown */
	int64_t offset;
};

struct decoded_instruction {
	enum flow flow;
	unsigned length;
	int64_t distance; /* from its first byte to the target */
	unsigned move_count;
	struct register_move moves[3]; /* in the order in which they happen */
};

/* `code` starts at the instruction. One that it does not hold whole is FLOW_STOP. */
void instruction_decode_x86_64(struct bytes code, struct decoded_instruction *out);
void instruction_decode_arm64(struct bytes code, struct decoded_instruction *out);

static inline void instruction_decode(enum arch arch, struct bytes code,
				      struct decoded_instruction *out)
{
	(arch == ARCH_ARM64 ? instruction_decode_arm64 : instruction_decode_x86_64)(code, out);
}

static inline void instruction_add_move(struct decoded_instruction *instruction,
					enum move_kind kind, enum tracked_register subject,
					enum tracked_register base, int64_t offset)
{
	if (subject == UNTRACKED)
		return;
	assert(instruction->move_count < COUNT_OF(instruction->moves));
	instruction->moves[instruction->move_count++] = (struct register_move){
		.kind = kind, .subject = subject, .base = base, .offset = offset
	};
}
