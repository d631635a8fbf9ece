/* The BPF program's side of python_walk.bpf.h. */
#pragma once

#include "capture/bpf/sample.bpf.h"

typedef struct sample python_reader;

#define PYTHON_STEP __noinline
#define python_loop(count, body, reader) bpf_loop(count, body, reader, 0)
#define python_state_of(sample) (&(sample)->state->python)
#define python_read(sample, into, size, address) read_user(into, size, address)
#define python_send send_message

#include "capture/bpf/python_walk.bpf.h"

enum { SMALLEST_ARM64_DESCRIPTOR = 1728, DESCRIPTOR_ALIGNMENT = 16, ARM64_DESCRIPTOR_SIZES = 16 };

/* On arm64 it lies below the thread pointer, and its size depends on the release of glibc. */
static long try_arm64_descriptor(uint32_t turn, struct sample *sample)
{
	struct python_state *state = &sample->state->python;
	uint64_t descriptor = thread_pointer(sample->task) - SMALLEST_ARM64_DESCRIPTOR -
			      (uint64_t)turn * DESCRIPTOR_ALIGNMENT;

	state->found = python_read_keys(sample, descriptor, ARM64_THREAD_HEADER);
	return state->found ? WALK_ENDS : WALK_ON;
}

static __always_inline bool find_keys(struct sample *sample)
{
	if (is_x86())
		return python_read_keys(sample, thread_pointer(sample->task), X86_THREAD_HEADER);
	bpf_loop(ARM64_DESCRIPTOR_SIZES, try_arm64_descriptor, sample, 0);
	return sample->state->python.found != 0;
}

/* It gets what the chunks have left of the sample's budget. */
static __always_inline void send_python_frames(struct sample *sample)
{
	struct cpu_state *state = sample->state;
	struct task_struct *task = sample->task;

	/* A read that fails is slow, and threads without a C library have no pointer. */
	if (!thread_pointer(task) || !find_keys(sample))
		return;
	state->python.process = python_mix(
		python_mix(python_mix(0, task->group_leader->start_time), (uint32_t)task->tgid),
		task->self_exec_id);
	state->python.budget = state->settings.chunk_budget * sizeof(struct sent_chunk);
	python_send_frames(sample);
}
