/*
 * What an instruction's memory operand refers to: a variable, or what a pointer variable leads to.
 * Where DWARF has nothing in the operand's register, the instructions before it in its basic block
 * tell where the value came from. A finder borrows its libdw and variables, and stays on their
 * thread. It remembers the last function, so ask in the order of addresses.
 */
#pragma once

#include "arch/operand.h"
#include "dwarf/scopes.h"
#include "dwarf/static_variables.h"

struct referent {
	type_id type; /* 0 if it is not known */
	uint64_t offset;
	bool indexed; /* an unknown multiple of some array's stride adds to the offset */
	bool is_stack_operation; /* a push, a call and the like */
};

struct placed_instruction {
	uint64_t address;
	struct data_instruction decoded;
	bool is_label; /* a branch leads here */
};

struct function_code {
	uint64_t address;
	struct bytes bytes;
	struct data_instruction (*decode)(struct bytes code, uint64_t address);
};

/* The first two are set, and the rest zeroed. */
struct referent_finder {
	const struct libdw *dw;
	const struct static_variables *statics;
	VEC(struct placed_instruction) instructions;
	struct scopes scopes;
	struct variables variables;
};

MUST_USE struct error *referent_find(struct referent_finder *finder,
				     const struct function_code *function, uint64_t address,
				     struct referent *out);
void referent_finder_release(struct referent_finder *finder);
