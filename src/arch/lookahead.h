/*
 * Finds a function's frame without unwind rules, by reading on from an instruction to a return:
 * what the code undoes on the way is what it has done so far. Every path that returns tells the
 * same, so the first one serves. These functions neither allocate nor keep state, and any thread or
 * signal handler may call them.
 */
#pragma once

#include "arch/arch.h"
#include "base/cursor.h"

struct code_reader {
	enum arch arch; /* x86-64 and arm64 are understood */
	void *context;
	/* The code from `address` on, which lasts until the next call; or none. */
	struct bytes (*read)(void *context, uint64_t address);
};

struct frame_shape {
	int32_t cfa_offset;
	/* Where these two are saved, from the CFA; 0 if they are still in their registers. */
	int32_t return_offset, fp_offset;
	bool from_fp; /* the CFA counts from the frame pointer, not the stack pointer */
	bool loses_fp; /* the caller's frame pointer cannot be found */
};

/* False if the code does not show it. `is_return` says that a call ends at `address`. */
bool lookahead_frame(const struct code_reader *reader, uint64_t address, bool is_return,
		     struct frame_shape *out);

/* Where an arm64 function has its return address, as far as a chain of frame records goes. */
enum caller_place { CALLER_UNKNOWN, CALLER_IN_LINK, CALLER_IN_RECORD };

enum caller_place lookahead_caller(const struct code_reader *reader, uint64_t address);
