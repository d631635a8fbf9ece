/*
 * A note is what the user should know although the work went on: something is missing, estimated or
 * partial. Like an error, it has a line for what, then lines for why and what to do. Lower folders
 * add notes; src/cmd shows them. The list owns its texts, and a zeroed one is empty. One thread at
 * a time may use it.
 */
#pragma once

#include "base/vec.h"

struct notes {
	VEC(char *) texts;
	bool incomplete; /* a note was dropped for lack of memory */
};

/* A note that is already there is not repeated. */
void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
void notes_add_all(struct notes *notes, const struct notes *more);
void notes_release(struct notes *notes);
