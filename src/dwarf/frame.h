/*
 * One step of unwinding: from a frame's registers to its caller's, by a row of call-frame
 * information. All that the functions use is the caller's, and they neither allocate nor keep
 * state, so any thread may call them.
 */
#pragma once

#include "base/memory_piece.h"
#include "dwarf/cfi.h"

/* The bytes of the stack that came with a sample. Unwinding can read no other memory. */
struct stack_copy {
	uint64_t start; /* the address of the first byte */
	struct cursor bytes;
	/* More of it, by address: from beyond pages that were not in memory, or another stack. */
	const struct memory_piece *pieces;
	size_t piece_count;
};

struct frame_registers {
	uint64_t known; /* a bit for each value */
	uint64_t values[DWARF_REGISTERS];
	uint64_t vector_granules; /* arm64's VG, the same in every frame; 0 if unknown */
};

enum step_result {
	STEP_DONE,
	STEP_OUTSIDE_COPY,
	STEP_UNKNOWN_REGISTER,
	STEP_BAD_RULE,
};

/* Looks among the pieces. NULL if none has that many bytes there. */
const uint8_t *stack_copy_find(const struct stack_copy *stack, uint64_t address, unsigned size);

/* `size` is 4 or 8. */
static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address, unsigned size,
				   uint64_t *out)
{
	uint64_t offset = address - stack->start, valid = cursor_left(&stack->bytes);
	const uint8_t *at = LIKELY(offset < valid && valid - offset >= size)
				    ? stack->bytes.at + offset
				    : stack_copy_find(stack, address, size);

	if (UNLIKELY(!at))
		return false;
	*out = size == 8 ? load_u64(at, stack->bytes.swapped) : load_u32(at, stack->bytes.swapped);
	return true;
}

static inline bool frame_knows(const struct frame_registers *registers, uint64_t number)
{
	return number < DWARF_REGISTERS && registers->known & BIT(number);
}

static inline void frame_set(struct frame_registers *registers, unsigned number, uint64_t value)
{
	assert(number < DWARF_REGISTERS);
	registers->values[number] = value;
	registers->known |= BIT(number);
}

struct frame_context {
	const struct frame_layout *layout;
	const struct stack_copy *stack;
	const struct frame_registers *registers;
};

/*
 * On STEP_DONE the caller's stack pointer and program counter are known, and whichever other
 * registers could be recovered.
 */
enum step_result frame_step(const struct frame_context *context, const struct cfi_row *row,
			    struct frame_registers *caller);

/* Evaluates a DWARF expression, with *first on its stack unless that is NULL. */
enum step_result frame_evaluate(const struct frame_context *context, struct cursor code,
				const uint64_t *first, uint64_t *out);
