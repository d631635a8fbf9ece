/*
 * Which characters a terminal or a browser only shows, and which it obeys. These keep no state, so
 * any thread or signal handler may call them.
 */
#pragma once

#include "base/text.h"

/* Of a well-formed UTF-8 character of two bytes or more. */
static inline uint32_t code_point_at(const char *text, size_t length)
{
	uint32_t code = (uint8_t)text[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++)
		code = code << 6 | ((uint8_t)text[i] & 0x3fU);
	return code;
}

/* Besides C0 and C1: what ends a line, and what turns round the text after it, figures included. */
static inline bool is_control(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* The length of the character at `text`, or 0 if it is a control or broken UTF-8. */
static inline size_t printable_length(const char *text, size_t left)
{
	if ((uint8_t)text[0] < 0x80)
		return !is_control((uint8_t)text[0]);

	size_t length = text_utf8_length(text, left);
	return length && !is_control(code_point_at(text, length)) ? length : 0;
}
