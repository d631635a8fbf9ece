/*
 * Where a stack ends, for the BPF program. The end of its mapping would not do: a coroutine's stack
 * lies in a heap of any size. A wrong answer costs time or cuts a stack, but never falsifies one.
 */
#pragma once

#include "capture/bpf/sample.bpf.h"

static __always_inline bool is_in_reach(uint64_t sp, uint64_t top)
{
	return top - sp <= DEEPEST_COPY;
}

/* Where Go keeps the running goroutine. */
static __always_inline uint64_t goroutine_register(struct task_struct *task)
{
	void *registers = user_registers(task);

	return is_x86() ? ((struct pt_regs___x86 *)registers)->r14
			: ((struct pt_regs___arm64 *)registers)->regs[28];
}

/* A goroutine starts with the bounds of its stack. */
static __always_inline uint64_t goroutine_top(struct task_struct *task, uint64_t sp)
{
	enum { SMALLEST_STACK = 2048, LOWEST_MAPPING = 65536 };
	uint64_t goroutine = goroutine_register(task);
	struct extent stack;

	if (goroutine < LOWEST_MAPPING || goroutine % sizeof(uint64_t) ||
	    !read_user(&stack, sizeof(stack), goroutine))
		return 0;

	uint64_t size = stack.high - stack.low;
	if (size < SMALLEST_STACK || size & (size - 1) || sp - stack.low >= size)
		return 0;
	return is_in_reach(sp, stack.high) ? stack.high : 0;
}

static long note_mapping(struct task_struct *task, struct vm_area_struct *mapping, uint64_t *start)
{
	(void)task;
	*start = mapping->vm_start;
	return 0;
}

/* Finding a mapping is slow, and fails while the process changes its mappings. */
static __always_inline uint64_t thread_top(const struct sample *sample, uint64_t sp)
{
	struct task_struct *task = sample->task;
	struct known_thread *known = &sample->state->threads[(uint32_t)task->pid % KNOWN_THREADS];
	uint64_t anchor = thread_pointer(task), start = 0;

	/* A 32-bit thread has a segment for its storage, but glibc keeps the thread's id there too.
	 */
	if (!anchor)
		anchor = (uint64_t)BPF_CORE_READ(task, clear_child_tid);
	if (!is_in_reach(sp, anchor))
		return 0;
	if (known->anchor != anchor || sp < known->mapping_start) {
		if (bpf_find_vma(task, anchor, note_mapping, &start, 0))
			return anchor;
		*known = (struct known_thread){ .anchor = anchor, .mapping_start = start };
	}
	return sp >= known->mapping_start ? anchor : 0;
}

/* 0 if it is not known, or is out of reach. */
static __always_inline uint64_t stack_top(const struct sample *sample, uint64_t sp)
{
	uint64_t top = sample->task->mm->start_stack;

	if (is_in_reach(sp, top))
		return top + sizeof(uint64_t);
	return goroutine_top(sample->task, sp) ?: thread_top(sample, sp);
}

enum { SIGNAL_FRAME_ALIGNMENT = 16, LARGEST_SIGNAL_FRAME = 32 << 10 };

/* The ucontext_t of a signal can be told by its record of the signal stack. */
static long try_signal_context(uint32_t turn, const struct sample *sample)
{
	enum { STACK_AT = 16, X86_SP_AT = 160, ARM64_SP_AT = 432 };
	struct task_struct *task = sample->task;
	uint64_t top = (task->sas_ss_sp + task->sas_ss_size) & -(uint64_t)SIGNAL_FRAME_ALIGNMENT;
	uint64_t context = top - X86_SP_AT - (uint64_t)turn * SIGNAL_FRAME_ALIGNMENT;
	struct {
		uint64_t start, flags, size;
	} stack;

	if (!read_user(&stack, sizeof(stack), context + STACK_AT) ||
	    stack.start != task->sas_ss_sp || stack.size != task->sas_ss_size)
		return 0;
	read_user(&sample->state->interrupted_sp, sizeof(uint64_t),
		  context + (is_x86() ? X86_SP_AT : ARM64_SP_AT));
	return 1;
}

/*
 * For a thread on its signal stack: the stack pointer that it came from, or 0. The context lies
 * below the vector registers, whose size only the kernel knows.
 */
static __always_inline uint64_t interrupted_sp(struct sample *sample)
{
	sample->state->interrupted_sp = 0;
	bpf_loop(LARGEST_SIGNAL_FRAME / SIGNAL_FRAME_ALIGNMENT, try_signal_context, sample, 0);
	return sample->state->interrupted_sp;
}
