/*
 * Colours for text on a terminal. Nothing is added unless `colored`. These keep no state, so any
 * thread may call them.
 */
#pragma once

#include "base/buffer.h"

enum color {
	COLOR_PLAIN,
	COLOR_BOLD,
	COLOR_DIM,
	COLOR_RED,
	COLOR_GREEN,
	COLOR_YELLOW,
	COLOR_BLUE,
	COLOR_MAGENTA,
	COLOR_CYAN,
};

/* Both return how many bytes they added, none of which takes room on the screen. */
static inline size_t color_begin(struct buffer *out, bool colored, enum color color)
{
	static const char *const codes[] = { "",	 "\033[1m",  "\033[2m",
					     "\033[31m", "\033[32m", "\033[33m",
					     "\033[34m", "\033[35m", "\033[36m" };

	if (LIKELY(!colored))
		return 0;
	buffer_text(out, codes[color]);
	return strlen(codes[color]);
}

/* End a colour before its line ends: pagers take each line by itself. */
static inline size_t color_end(struct buffer *out, bool colored, enum color color)
{
	if (LIKELY(!colored) || color == COLOR_PLAIN)
		return 0;
	buffer_text(out, "\033[m");
	return strlen("\033[m");
}

/* As perf colours a share. */
static inline enum color color_of_percent(double percent)
{
	return percent >= 5 ? COLOR_RED : percent > 0.5 ? COLOR_GREEN : COLOR_PLAIN;
}
