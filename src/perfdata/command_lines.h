/*
 * FEATURE_COMMAND_LINES: the arguments of the programs that were recorded. An entry borrows its
 * bytes. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "perfdata/describe.h"
#include "perfdata/recording.h"

/* Of longer command lines, only the start is kept. */
enum { LONGEST_COMMAND_LINE = 16384 };

struct command_line_entry {
	uint64_t time; /* of the record of its exec; 0 for a process that was there already */
	int32_t pid;
	bool is_cut;
	struct bytes words; /* with a NUL between two, and perhaps after the last */
};

/* Returns the payload, for command_line_write. */
struct buffer *describe_command_lines(struct payloads *payloads);
void command_line_write(const struct command_line_entry *entry, struct buffer *payload);

/* The entries. Empty if there are none, or if they are of another version. */
struct cursor command_lines_of(const struct recording *recording);
/* False at the end; at damage, `in` overruns too. */
MUST_USE bool command_line_next(struct cursor *in, struct command_line_entry *out);
/* Its words with spaces between them. One that is empty, or holds a space, is in quotes. */
void command_line_spell(const struct command_line_entry *entry, struct buffer *out);
