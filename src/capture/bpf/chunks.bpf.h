/* The BPF program's copying: it reads a stack chunk by chunk, and sends those that have changed. */
#pragma once

#include "capture/bpf/sample.bpf.h"

/* In lanes, whose multiplications overlap. */
static __always_inline uint64_t hash_chunk(const volatile uint64_t *words)
{
	uint64_t a = 1, b = 2, c = 3, d = 4;

#pragma unroll
	for (unsigned i = 0; i < CHUNK_SIZE / sizeof(uint64_t); i += 4) {
		a = mix(a, words[i]);
		b = mix(b, words[i + 1]);
		c = mix(c, words[i + 2]);
		d = mix(d, words[i + 3]);
		/* Or the compiler finishes one lane first, and runs out of stack for the others. */
		asm volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
	}
	return mix(mix(mix(mix(0, a), b), c), d) ?: 1;
}

static long forget_chunk(uint32_t index, const struct sample *sample)
{
	struct cpu_state *state = sample->state;
	uint64_t slot = state->chunks.chunks[index % CHUNKS_PER_MESSAGE].slot;

	if (slot < SLOT_COUNT)
		state->hashes[slot] = 0;
	return GO_ON;
}

static __noinline void send_chunks(struct sample *sample)
{
	struct chunks_message *message = &sample->state->chunks;
	uint64_t count = message->header.count;

	if (!count || count > CHUNKS_PER_MESSAGE)
		return;
	if (!send_message(sample, MESSAGE_CHUNKS, &message->header,
			  sizeof(message->header) + count * sizeof(struct sent_chunk)))
		bpf_loop(count, forget_chunk, sample, 0);
	message->header.count = 0;
}

/* Adds the current chunk to the stack's last run, or starts another. */
static __always_inline bool extend_runs(struct cpu_state *state)
{
	struct stack_message *message = &state->stack;
	uint64_t count = message->header.count;
	struct chunk_run *last = &message->runs[(count - 1) % MOST_RUNS];

	if (count && last->slot + last->count == state->slot &&
	    last->address + (uint64_t)last->count * CHUNK_SIZE == state->address) {
		last->count++;
		return true;
	}
	if (count >= MOST_RUNS)
		return false;
	message->runs[count] =
		(struct chunk_run){ .address = state->address, .slot = state->slot, .count = 1 };
	message->header.count++;
	return true;
}

static __always_inline long advance(struct cpu_state *state, uint32_t chunks)
{
	state->address += (uint64_t)chunks * CHUNK_SIZE;
	state->slot += chunks;
	return state->address < state->end ? GO_ON : STOP;
}

static long copy_chunk(uint32_t turn, struct sample *sample)
{
	struct cpu_state *state = sample->state;
	struct chunks_message *message = &state->chunks;
	struct sent_chunk *chunk = &message->chunks[message->header.count % CHUNKS_PER_MESSAGE];
	uint64_t slot = state->slot;

	(void)turn;
	if (slot >= SLOT_COUNT || state->failure)
		return STOP;
	/* A large local array leaves pages untouched. But a stack may also end at a hole. */
	if (!read_user(chunk->words, CHUNK_SIZE, state->address)) {
		if (state->skips_holes)
			return advance(state, (SMALLEST_PAGE - state->address % SMALLEST_PAGE) /
						      CHUNK_SIZE);
		state->end = 0;
		return STOP;
	}

	uint64_t hash = hash_chunk(chunk->words);
	if (hash != state->hashes[slot]) {
		if (!state->settings.chunk_budget)
			return STOP;
		state->settings.chunk_budget--;
		state->hashes[slot] = hash;
		chunk->slot = slot;
		if (++message->header.count == CHUNKS_PER_MESSAGE)
			send_chunks(sample);
	}
	return extend_runs(state) ? advance(state, 1) : STOP;
}

/* A part of memory to be copied. An empty one has a `high` of 0. */
struct region {
	struct extent extent;
	uint32_t top_slot; /* the one after its last */
	bool is_whole; /* `high` is known to be the top of the stack */
};

static __noinline void copy_region(struct sample *sample, const struct region *region)
{
	struct cpu_state *state = sample->state;

	if (!region->extent.high)
		return;
	state->address = region->extent.low & -(uint64_t)CHUNK_SIZE;
	state->end = region->extent.high;
	state->skips_holes = region->is_whole;

	uint32_t count = (uint32_t)((state->end - state->address + CHUNK_SIZE - 1) / CHUNK_SIZE);
	state->slot = region->top_slot - count;
	bpf_loop(count, copy_chunk, sample, 0);
	if (state->address < state->end || (state->end && !region->is_whole))
		state->stack.summary.truncated = true;
}
