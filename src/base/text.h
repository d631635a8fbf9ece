/*
 * Helpers for NUL-terminated text. A result points into an argument, unless it is said to be
 * allocated. They keep no state, so any thread may call them.
 */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/macros.h"

/* Both return malloc'd text, or NULL without memory. */
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *text_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* Inside a variadic function whose last named parameter is `format`. */
#define TEXT_FROM_ARGUMENTS(format)                             \
	({                                                      \
		va_list arguments_;                             \
		va_start(arguments_, format);                   \
		char *text_ = text_vformat(format, arguments_); \
		va_end(arguments_);                             \
		text_;                                          \
	})

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix);
/* What follows the last slash. */
const char *text_basename(const char *path);
/* Whether it is one of the words in `list`, which has spaces between them and may be NULL. */
bool text_has_word(const char *list, const char *word);

/* All of `text` as a number, decimal or 0x-hexadecimal, with no sign or space. */
MUST_USE bool text_to_u64(const char *text, uint64_t *out);
/* A decimal such as "12.5" times `unit`, exactly. Returns where it ends, or NULL. */
const char *text_scan_scaled(const char *text, uint64_t unit, uint64_t *out);
/* All of `text` as a share from 0 to 100, with or without "%". */
MUST_USE bool text_to_percent(const char *text, double *out);

/* The length of the well-formed UTF-8 character at `text`, or 0. */
size_t text_utf8_length(const char *text, size_t left);

/* Finds the likeliest intended word: offer each candidate, then read `best`, which may be NULL. */
struct suggestion {
	const char *typed;
	const char *best;
	unsigned distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
