#include "view/format/wrap.h"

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

void pad_text(struct buffer *out, const char *text, int width)
{
	size_t length = strlen(text), columns = 0;

	for (size_t i = 0; i < length; i++)
		columns += (text[i] & 0xc0) != 0x80;

	size_t padding = (size_t)abs(width) > columns ? (size_t)abs(width) - columns : 0;
	buffer_repeat(out, ' ', width > 0 ? padding : 0);
	buffer_printable(out, text, length);
	buffer_repeat(out, ' ', width < 0 ? padding : 0);
}
