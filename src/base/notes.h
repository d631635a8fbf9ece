/*
 * A note is what the user should know although the work went on: something is missing, estimated or
 * partial. Like an error, it has a line for what, then lines for why and what to do. Lower folders
 * add notes; src/cmd shows them. The list owns its texts, and a zeroed one is empty. One thread at
 * a time may use it.
 *
 * A note is shown only if it could change the reader's conclusion. One about too small a share of
 * the profile is minor: only output for programs, such as JSON, has it.
 */
#pragma once

#include "base/vec.h"

/* Call graphs leave out smaller shares too. */
#define LEAST_PERCENT_WORTH_A_NOTE 0.5

struct notes {
	VEC(char *) texts, minor;
	bool incomplete; /* a note was dropped for lack of memory */
};

/* A note that is already there is not repeated. */
void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/* For a note that concerns `percent` of what was measured, by weight if that is known. */
void notes_add_share(struct notes *notes, double percent, const char *format, ...)
	PRINTF_LIKE(3, 4);
void notes_add_all(struct notes *notes, const struct notes *more);
/* Says whose they are, as "OWNER: note", unless a note starts with that. */
void notes_add_all_of(struct notes *notes, const char *owner, const struct notes *more);
void notes_release(struct notes *notes);
