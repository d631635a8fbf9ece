/*
 * Keeps records that came through a pipe or out of zstd until their time has passed.
 *
 * The stream owns the copies. Only the thread that reads its next window calls these, and a copy
 * lasts as long as any window that may point to it.
 */
#pragma once

#include "base/vec.h"

struct copy_block {
	uint8_t *bytes;
	size_t used;
	uint64_t newest_time;
	uint64_t last_window; /* the last that can hold one of its records, or 0 if not yet known */
};

struct copies {
	VEC(struct copy_block) blocks;
};

/* NULL without memory. */
const uint8_t *copies_keep(struct copies *copies, const uint8_t *record, size_t size,
			   uint64_t time);
/* Window number `window`, counting from 1, takes all records up to `time`. */
void copies_pass(struct copies *copies, uint64_t window, uint64_t time);
/* The windows before this one are no longer in use. */
void copies_drop_before(struct copies *copies, uint64_t window);
/* Of those that wait, and of those that a window in use has taken. */
size_t copies_bytes(const struct copies *copies);
void copies_release(struct copies *copies);
