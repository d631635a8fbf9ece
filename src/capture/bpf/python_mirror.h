/*
 * The recorder's side of one CPU's slots for Python's code: see python_messages.h. It must be given
 * all of those messages, in order, by one thread at a time. A zeroed one is empty. What it holds
 * lasts until the next message.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/vec.h"
#include "capture/bpf/messages.h"

struct python_mirror {
	struct mirrored_code {
		uint64_t serial; /* from 1, in order of arrival; 0 for an empty slot */
		struct buffer description; /* a struct python_code, of untrusted contents */
	} * slots;
	uint64_t arrivals;

	/* The frames of the sample that comes next. */
	VEC(uint64_t) items;
	uint32_t minor;
	bool truncated;
};

/* For the kinds of message that are Python's. `in` follows the header, which has `count`. */
MUST_USE struct error *python_mirror_apply(struct python_mirror *mirror, enum message_kind kind,
					   uint32_t count, struct cursor *in);
void python_mirror_release(struct python_mirror *mirror);

/* Call it when the messages of another sample begin. */
static inline void python_mirror_drop_frames(struct python_mirror *mirror)
{
	mirror->items.count = 0;
}
