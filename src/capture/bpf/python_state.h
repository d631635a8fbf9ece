/*
 * What python_walk.bpf.h keeps: during a walk, and from one to the next. Whoever walks owns it, and
 * it starts as zero. It is compiled for the BPF program too, whose loops must keep their variables
 * here.
 */
#pragma once

#include <stdbool.h>

#include "capture/bpf/python_layouts.h"
#include "capture/bpf/python_messages.h"

enum {
	THREAD_KEYS = 32, /* those whose values glibc keeps in a thread's descriptor */
	PYTHON_HASH_WORDS = 8,
	PYTHON_CODE_WORDS = 8 << 10, /* a power of two, so that a mask satisfies the verifier */
	PYTHON_MEMOS = 64,
};

/* Of any struct, so that no offset in a layout leads outside. */
union python_fields {
	uint8_t bytes[256];
	int32_t ints[64];
	uint64_t words[32];
};

struct python_state {
	/* Set before a walk. */
	uint64_t process; /* as in struct python_code */
	uint64_t budget; /* the most bytes to send */

	uint64_t walks; /* how many there have been */
	uint32_t fitted; /* the number of the last layout that did */
	uint32_t found; /* of a bool, the verifier would not know that it is 0 or 1 */

	/* The walk in progress. */
	struct python_layout layout;
	uint64_t descriptor; /* the pthread_t */
	struct {
		uint64_t generation, value;
	} keys[THREAD_KEYS];
	uint64_t first_keys; /* it follows them in the descriptor, and points to them */
	uint64_t frame, call;
	uint64_t landmark; /* a frame that has been passed */
	uint64_t outer_frame,
		outer_call; /* the top frame of the call before `call`, and that call */
	uint64_t code_type; /* 0 until a frame's code has shown that the layout fits */
	bool complete;
	union python_fields thread_fields, fields;
	uint64_t type_sizes[2];

	/* While a thread runs a code object, its address means nothing else. */
	struct python_memo {
		uint64_t code, walk, slot;
	} memos[PYTHON_MEMOS];
	struct python_slot {
		uint64_t hash; /* of what the recorder has; 0 if nothing */
		uint64_t walk; /* the last that used it */
	} slots[PYTHON_SLOTS];

	struct python_frames_message frames;
	uint64_t file; /* the str that `code` starts with, if this walk has read it; or 0 */
	uint64_t file_end, code_end; /* in words of `code` */
	uint64_t hash;
	struct message_header code_header;
	uint64_t code[PYTHON_CODE_WORDS + LONGEST_PYTHON_LINES / sizeof(uint64_t) + 1];
};
