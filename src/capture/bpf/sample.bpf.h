/*
 * The BPF program's maps, the sample in hand, and how to send a message about it. The kernel runs
 * one such program at a time on a CPU, so a CPU's state needs no lock.
 */
#pragma once

#include "capture/bpf/kernel.bpf.h"
#include "capture/bpf/messages.h"
#include "capture/bpf/python_state.h"

enum { KNOWN_THREADS = 128 };

/* Addresses from `low` up to `high`. */
struct extent {
	uint64_t low, high;
};

/* The mapping that holds a thread's own data, which the C library puts above its stack. */
struct known_thread {
	uint64_t anchor; /* an address in that data */
	uint64_t mapping_start;
};

/*
 * What changes in a loop is here, and not on the program's stack: the verifier follows each value
 * there through every turn.
 */
struct cpu_state {
	struct copy_settings settings;
	int32_t failure; /* of a message for this sample: minus an errno value, or 0 */

	/* The copy in progress. */
	uint64_t address, end;
	uint32_t slot;
	bool skips_holes;

	uint64_t interrupted_sp;
	struct known_thread threads[KNOWN_THREADS];
	struct python_state python;
	struct chunks_message chunks;
	struct stack_message stack;
	uint64_t hashes[SLOT_COUNT]; /* of what the recorder has in each slot; 0 if not known */
};

/* The loader gives this map and the next an entry for each CPU. A per-CPU map's are too small. */
struct {
	__uint(type, MAP_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(struct cpu_state));
} states SEC(".maps");

struct {
	__uint(type, MAP_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(uint32_t));
} outputs SEC(".maps");

struct {
	__uint(type, MAP_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(struct copy_settings));
} settings SEC(".maps");

/* By process, for those whose blind copies the recorder has found too short. */
struct {
	__uint(type, MAP_LRU_HASH);
	__uint(max_entries, 1024);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(uint32_t));
} blind_sizes SEC(".maps");

struct sample {
	void *context; /* the kernel's */
	struct cpu_state *state;
	struct task_struct *task;
};

/* `size` includes the header. After one failure, nothing more is sent for the sample. */
static __always_inline bool send_message(const struct sample *sample, enum message_kind kind,
					 struct message_header *header, uint64_t size)
{
	struct cpu_state *state = sample->state;

	header->cookie = state->settings.cookie;
	header->kind = kind;
	if (!state->failure)
		state->failure = (int32_t)bpf_perf_event_output(sample->context, &outputs,
								OUTPUT_OF_THIS_CPU, header, size);
	return !state->failure;
}
