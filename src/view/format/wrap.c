#include "view/format/wrap.h"

#include <stdarg.h>

enum { LINE_WIDTH = 100 };

void wrap_text(struct buffer *out, const char *lead, const char *text)
{
	size_t indent = strlen(lead), column = indent;

	buffer_text(out, lead);
	for (text += strspn(text, " \n"); *text; text += strspn(text, " \n")) {
		/* A command stays on one line, so that it can be copied. */
		size_t length =
			strcspn(text, strncmp(text, "sudo ", strlen("sudo ")) ? " \n" : "\n");

		if (column > indent && column + 1 + length > LINE_WIDTH) {
			buffer_char(out, '\n');
			buffer_repeat(out, ' ', indent);
			column = indent;
		} else if (column > indent) {
			buffer_char(out, ' ');
			column++;
		}
		buffer_printable(out, text, length);
		column += length;
		text += length;
	}
	buffer_char(out, '\n');
}

void format_printable(struct buffer *out, const char *format, ...)
{
	va_list texts;

	va_start(texts, format);
	for (const char *mark; (mark = strchr(format, '%')); format = mark + strlen("%s")) {
		assert(mark[1] == 's');
		buffer_add(out, format, (size_t)(mark - format));
		buffer_printable_text(out, va_arg(texts, const char *));
	}
	va_end(texts);
	buffer_text(out, format);
}

size_t count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

void pad_text(struct buffer *out, const char *text, int width)
{
	size_t padding = (size_t)abs(width) - MIN((size_t)abs(width), count_characters(text));

	buffer_repeat(out, ' ', width > 0 ? padding : 0);
	buffer_printable_text(out, text);
	buffer_repeat(out, ' ', width < 0 ? padding : 0);
}

void insert_repeated(struct buffer *out, size_t at, char character, size_t count)
{
	if (!buffer_room(out, count))
		return;
	memmove(out->data + at + count, out->data + at, out->size - at);
	memset(out->data + at, character, count);
	out->size += count;
}

void replace_from(struct buffer *out, size_t start, char from, char to)
{
	for (char *at;
	     start < out->size && (at = memchr(out->data + start, from, out->size - start));
	     start = (size_t)(at - out->data) + 1)
		*at = to;
}
