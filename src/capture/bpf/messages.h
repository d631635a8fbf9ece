/*
 * What the BPF program and the recorder agree on. It is compiled for both, so it holds only types
 * and numbers.
 *
 * Each CPU has a table of slots, and a slot stands for one chunk of some stack. The program keeps
 * the slots' hashes, and the recorder their bytes. Just before the kernel writes a sample, the
 * program writes messages into the same ring: the chunks whose slots must change, and then which
 * slots make up the stack. As only contents are compared, no exec, exit or reuse of an id can leave
 * a slot stale.
 */
#pragma once

#include <stdint.h>

enum {
	CHUNK_SIZE = 1024,
	DEEPEST_COPY = 8 << 20, /* of a stack whose top is known */
	DEEPEST_SIGNAL_COPY = 256 << 10,
	/* Of one whose top is not known, such as a coroutine's: at first, and after some were cut.
	 */
	FIRST_BLIND_COPY = 64 << 10,
	DEEPEST_BLIND_COPY = 1 << 20,

	/* A stack takes consecutive slots. Where its top lies depends on the thread. */
	SIGNAL_SLOTS = DEEPEST_SIGNAL_COPY / CHUNK_SIZE + 1,
	LOWEST_TOP_SLOT = SIGNAL_SLOTS + DEEPEST_COPY / CHUNK_SIZE + 1,
	TOP_SLOTS = 1024,
	SLOT_COUNT = LOWEST_TOP_SLOT + TOP_SLOTS,

	CHUNKS_PER_MESSAGE = 16,
	MOST_RUNS = 1024,
};

/* The one value of the map `settings`. While it is zero, the program lets no sample through. */
struct copy_settings {
	uint64_t cookie; /* a random number, which tells messages from samples */
	uint64_t chunk_budget; /* the most chunks to send for one sample */
};

/* In the order in which they come for a sample. */
enum message_kind {
	MESSAGE_CHUNKS,
	MESSAGE_STACK,
	MESSAGE_PYTHON_CODE, /* python_messages.h has these two */
	MESSAGE_PYTHON_FRAMES,
};

struct message_header {
	uint64_t cookie;
	uint32_t kind;
	uint32_t count; /* of the items that follow */
};

struct sent_chunk {
	uint64_t slot;
	uint64_t words[CHUNK_SIZE / sizeof(uint64_t)];
};

struct chunks_message {
	struct message_header header;
	struct sent_chunk chunks[CHUNKS_PER_MESSAGE];
};

/* Consecutive chunks. Between two runs lie pages that are not in memory, or another stack. */
struct chunk_run {
	uint64_t address;
	uint32_t slot, count;
};

/* What the scheduler knows of the sampled thread. */
struct scheduler_reading {
	uint64_t run_delay; /* the nanoseconds that it has ever waited for a CPU */
	uint32_t has_run_delay, in_iowait;
};

struct stack_summary {
	uint64_t truncated; /* the stack may go on beyond the copy */
	uint32_t blind_size; /* of the copy, if the stack's top was not known; or 0 */
	uint32_t process; /* its key in the map `blind_sizes` */
	/* On Go's system stack: where the goroutine left its own, which is copied too; or 0. */
	uint64_t goroutine_sp, goroutine_pc, goroutine_link;
	struct scheduler_reading scheduler;
};

struct stack_message {
	struct message_header header;
	struct stack_summary summary;
	struct chunk_run runs[MOST_RUNS];
};
