/*
 * For the BPF program: the goroutine on whose behalf a thread runs on Go's system stack, as it does
 * for the runtime and for C code. Any process is looked at, so each pointer is checked by another.
 */
#pragma once

#include "capture/bpf/extent.bpf.h"

/* How the runtime's `g` begins. Its `m` stands for a thread, and begins with the system's `g`. */
struct goroutine {
	struct extent stack;
	uint64_t unread[4];
	uint64_t thread;
	uint64_t saved_sp, saved_pc, also_unread[2];
	uint64_t saved_link, former_saved_link; /* since Go 1.25, and before */
};

static __always_inline bool read_goroutine(struct goroutine *out, uint64_t address)
{
	enum { LOWEST_MAPPING = 65536, ADDRESS_BITS = 48 };

	return address >= LOWEST_MAPPING && !(address >> ADDRESS_BITS) &&
	       address % sizeof(uint64_t) == 0 && read_user(out, sizeof(*out), address);
}

/* The `m` of the `g` at `address`, if that is the system's and `sp` is on its stack; or 0. */
static __always_inline uint64_t thread_on_system_stack(uint64_t address, uint64_t sp)
{
	struct goroutine system;
	uint64_t first;

	if (!read_goroutine(&system, address) || sp < system.stack.low || sp >= system.stack.high ||
	    !read_user(&first, sizeof(first), system.thread))
		return 0;
	return first == address ? system.thread : 0;
}

static __always_inline bool read_current(struct goroutine *out, uint64_t thread, uint64_t offset)
{
	uint64_t address;

	return read_user(&address, sizeof(address), thread + offset) &&
	       read_goroutine(out, address) && out->thread == thread &&
	       out->saved_sp >= out->stack.low && out->saved_sp < out->stack.high;
}

/* Notes where the goroutine left its stack, and returns that stack's top; or 0. */
static __noinline uint64_t find_waiting_goroutine(const struct sample *sample, uint64_t sp)
{
	/* Where `m` has its current goroutine: since Go 1.25, and before. */
	enum { CURRENT_AT = 184, FORMER_CURRENT_AT = 192 };
	enum { X86_COPY_BELOW = 8, ARM64_COPY_AT = 16 };
	struct stack_summary *summary = &sample->state->stack.summary;
	struct goroutine current;
	uint64_t storage = thread_pointer(sample->task), local;

	/* C code may have put Go's register to another use. The thread's storage has a copy. */
	uint64_t thread = thread_on_system_stack(goroutine_register(sample->task), sp);
	if (!thread && storage &&
	    read_user(&local, sizeof(local),
		      is_x86() ? storage - X86_COPY_BELOW : storage + ARM64_COPY_AT))
		thread = thread_on_system_stack(local, sp);
	if (!thread)
		return 0;
	if (read_current(&current, thread, CURRENT_AT))
		summary->goroutine_link = current.saved_link;
	else if (read_current(&current, thread, FORMER_CURRENT_AT))
		summary->goroutine_link = current.former_saved_link;
	else
		return 0;
	summary->goroutine_sp = current.saved_sp;
	summary->goroutine_pc = current.saved_pc;
	return current.stack.high;
}
