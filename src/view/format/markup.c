#include "view/format/markup.h"

/* U+FFFE and U+FFFF are well-formed UTF-8, but end an XML document with an error. */
static bool is_forbidden(const char *text, size_t left)
{
	return left >= 3 && memcmp(text, "\xef\xbf", 2) == 0 && (uint8_t)text[2] >= 0xbe;
}

void markup_text(const char *text, size_t length, struct buffer *out)
{
	for (size_t i = 0; i < length; i++)
		if (text[i] == '<')
			buffer_text(out, "&lt;");
		else if (text[i] == '>')
			buffer_text(out, "&gt;");
		else if (text[i] == '&')
			buffer_text(out, "&amp;");
		else if (is_forbidden(text + i, length - i))
			buffer_printf(out, "\\xef\\xbf\\x%02x", (uint8_t)text[i += 2]);
		else
			buffer_char(out, text[i]);
}
