/*
 * Reads text files of symbols, such as kallsyms, a line at a time in constant memory. The reader is
 * called on the caller's thread, and the descriptor stays the caller's.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

/* A line, without its end and without blanks around it. It lasts until the call returns. */
typedef MUST_USE struct error *line_reader(void *context, struct cursor line);

/*
 * Reads from where `fd` stands. Lines end in LF, CRLF or CR. A byte-order mark and blank lines are
 * passed over. Text that is not bytes, such as UTF-16, and lines of over a MiB are errors.
 */
MUST_USE struct error *lines_read(int fd, const char *path, line_reader *reader, void *context);

/* Takes a hexadecimal number, with or without "0x", and the blanks that must follow it. */
MUST_USE bool line_take_hex(struct cursor *line, uint64_t *out);

static inline bool is_blank(uint8_t character)
{
	return character == ' ' || character == '\t';
}

static inline void line_skip_blanks(struct cursor *line)
{
	while (cursor_left(line) && is_blank(*line->at))
		line->at++;
}
