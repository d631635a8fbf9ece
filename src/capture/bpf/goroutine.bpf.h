/*
 * For the BPF program: the goroutine on whose behalf a thread runs on Go's system stack, as it does
 * for the runtime and for C code. Any process is looked at, so each pointer is checked by another.
 */
#pragma once

#include "capture/bpf/sample.bpf.h"

/* How the runtime's `g` begins. Its `m` stands for a thread, and begins with the system's `g`. */
struct goroutine {
	struct extent stack;
	uint64_t unread[4];
	uint64_t thread;
	uint64_t saved_sp, saved_pc;
};

static __always_inline bool read_goroutine(struct goroutine *out, uint64_t address)
{
	enum { LOWEST_MAPPING = 65536, ADDRESS_BITS = 47 };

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

/* Notes where the goroutine left its stack, and returns that stack's top; or 0. Only on x86-64. */
static __noinline uint64_t find_waiting_goroutine(const struct sample *sample, uint64_t sp)
{
	/* Where `m` has its current goroutine: since Go 1.25, and before. */
	enum { CURRENT_AT = 184, FORMER_CURRENT_AT = 192 };
	struct stack_summary *summary = &sample->state->stack.summary;
	struct goroutine current;
	uint64_t local;

	if (!is_x86())
		return 0;

	/* C code may have put Go's register to another use. The thread's storage has a copy. */
	uint64_t thread = thread_on_system_stack(
		((struct pt_regs___x86 *)user_registers(sample->task))->r14, sp);
	if (!thread && thread_pointer(sample->task) &&
	    read_user(&local, sizeof(local), thread_pointer(sample->task) - sizeof(local)))
		thread = thread_on_system_stack(local, sp);
	if (!thread || !(read_current(&current, thread, CURRENT_AT) ||
			 read_current(&current, thread, FORMER_CURRENT_AT)))
		return 0;
	summary->goroutine_sp = current.saved_sp;
	summary->goroutine_pc = current.saved_pc;
	return current.stack.high;
}
