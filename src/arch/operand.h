/*
 * Decodes a machine instruction just far enough to tell which memory it touches, and how it passes
 * a pointer on. Registers have DWARF's numbers. It keeps no state, so any thread may call it.
 */
#pragma once

#include "arch/instruction.h"

enum { NO_REGISTER = -1 };

/* Base + (index << scale) + displacement. Without a base the displacement is an address. */
struct memory_operand {
	int base, index;
	unsigned scale;
	bool indexed; /* even if the index is in no register any more */
	uint64_t displacement;
};

struct data_instruction {
	unsigned length; /* 0 if it is not understood */
	enum flow flow;
	int64_t distance; /* as in a decoded_instruction */
	enum { TOUCHES_NOTHING_KNOWN, TOUCHES_OPERAND, TOUCHES_STACK } touches;
	struct memory_operand operand;
	/* Unless NO_REGISTER: it gets the word at the operand if that is touched, else its address.
	 */
	int destination;
	uint32_t clobbers; /* a bit for each register that it may change */
};

/* `code` starts at the instruction, which is linked at `address`. */
struct data_instruction operand_decode_x86_64(struct bytes code, uint64_t address);
struct data_instruction operand_decode_arm64(struct bytes code, uint64_t address);

static inline struct data_instruction operand_unknown(const struct decoded_instruction *decoded)
{
	return (struct data_instruction){
		.length = decoded->length,
		.flow = decoded->flow,
		.distance = decoded->distance,
		.operand = { .base = NO_REGISTER, .index = NO_REGISTER },
		.destination = NO_REGISTER,
		.clobbers = UINT32_MAX,
	};
}
