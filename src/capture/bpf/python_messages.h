/*
 * What the BPF program tells the recorder of Python's frames. It is compiled for both, so it holds
 * only types and numbers.
 *
 * A code object may be freed, and its process may end, long before the recorder gets to a sample.
 * So its names and its table of lines are read at the sample too. They go into slots, as chunks of
 * stack do, and are sent only if no slot has those contents for that process. The frames then refer
 * to slots. An address that other code comes to use cannot mislead, since none is compared.
 */
#pragma once

#include "capture/bpf/messages.h"

enum {
	PYTHON_SLOTS = 4096,
	MOST_PYTHON_ITEMS = 4096,
	/* In bytes, with the object's header. Longer ones are cut. */
	LONGEST_PYTHON_TEXT = 2 << 10,
	LONGEST_PYTHON_LINES = 32 << 10,
};

enum python_part_kind { PYTHON_FILE, PYTHON_NAME, PYTHON_LINES, PYTHON_PARTS };

/* A str or a bytes, as it is in memory, but without its reference count and its hash. */
struct python_part {
	uint64_t absent; /* the object's address, if it could not be read; or 0 */
	uint64_t size;
};

struct python_code {
	uint64_t process; /* differs after an exec, and for another process with the same id */
	int64_t first_line;
	struct python_part parts[PYTHON_PARTS];
	uint64_t words[]; /* of the parts, each ended by one to eight zero bytes */
};

/*
 * In MESSAGE_PYTHON_CODE, the header's count is a slot, and a struct python_code follows.
 *
 * MESSAGE_PYTHON_FRAMES has items, from the innermost on. A frame has its slot in the upper half,
 * and in the lower the number of its running instruction. After the frames that one call of the
 * interpreter runs comes PYTHON_CALL_MARK, with an address in that call's native frame.
 */
#define PYTHON_CALL_MARK (UINT64_C(1) << 63)

struct python_frames_message {
	struct message_header header;
	uint32_t minor; /* the version whose layout fitted */
	uint32_t truncated;
	uint64_t items[MOST_PYTHON_ITEMS];
};
