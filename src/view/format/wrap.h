/* Wrapping and padding text for a terminal. These keep no state, so any thread may call them. */
#pragma once

#include "base/buffer.h"

/* Appends `lead`, the text and a newline. Further lines are indented as far as `lead` is long. */
void wrap_text(struct buffer *out, const char *lead, const char *text);

/* As buffer_printf, but it knows only %s, and makes each of those untrusted texts printable. */
void format_printable(struct buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* Untrusted text, with spaces in front up to `width`, or behind if that is negative. */
void pad_text(struct buffer *out, const char *text, int width);
/* Appends spaces until what `out` holds from `start` on is `width` bytes long. */
static inline void pad_from(struct buffer *out, size_t start, size_t width)
{
	buffer_repeat(out, ' ', width - MIN(width, out->size - start));
}

/* Inserts characters at the offset `at`, in front of what has been written there. */
void insert_repeated(struct buffer *out, size_t at, char character, size_t count);
/* Replaces one character by another in what `out` holds from `start` on. */
void replace_from(struct buffer *out, size_t start, char from, char to);
/* Of UTF-8. */
size_t count_characters(const char *text);
