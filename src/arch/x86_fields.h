/* The fields of an x86-64 instruction, for its two decoders. There is no state. */
#pragma once

#include "arch/instruction.h"

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum opcode_map { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A };

struct x86_fields {
	unsigned map, opcode, rex;
	bool is_vector, is_16_bit, has_short_address;
	bool has_modrm, has_segment, scales_displacement;
	unsigned reg, extension; /* the ModRM byte's middle field, with and without REX */
	bool in_memory, from_pc, has_base, indexed;
	unsigned base, index, scale; /* the base is also a register operand; the scale is a shift */
	enum tracked_register rm; /* in memory: the base, if there is no index */
	int64_t displacement, immediate;
};

/* False for an instruction that is cut short, traps, or is not one of ordinary programs. */
bool x86_fields_read(struct cursor *in, struct x86_fields *out);
