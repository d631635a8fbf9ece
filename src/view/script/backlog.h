/*
 * The kernel takes some 45 ms to list its symbols. Lines are made meanwhile, without the kernel's
 * frames, and a copy of them is held here until those can be put in. Only the worker whose turn it
 * is to write uses the backlog. A zeroed one is empty.
 */
#pragma once

#include "view/script/frames.h"

struct backlog {
	bool unwinds; /* then lines are slow to make, so holding many is worth the memory */
	struct buffer text, whole;
	VEC(struct postponed_frame) frames;
};

/* Takes a slice's text and the frames that `texts` has postponed in it. Writes what it can. */
MUST_USE struct error *backlog_pass(struct backlog *backlog, struct frame_texts *texts,
				    struct buffer *slice, int fd);
/* Writes all that is held, and waits for the symbols if it has to. */
MUST_USE struct error *backlog_write(struct backlog *backlog, struct frame_texts *texts, int fd);
void backlog_release(struct backlog *backlog);
