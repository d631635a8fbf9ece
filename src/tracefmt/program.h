/* A compiled "print fmt" line: a list of steps, each some fixed text and then one conversion. */
#pragma once

#include "tracefmt/expression.h"

enum conversion {
	CONVERT_NOTHING,
	CONVERT_SIGNED,
	CONVERT_UNSIGNED,
	CONVERT_HEX,
	CONVERT_UPPER_HEX,
	CONVERT_OCTAL,
	CONVERT_CHARACTER,
	CONVERT_STRING,
	CONVERT_POINTER,
	CONVERT_SYMBOL,
	CONVERT_SYMBOL_OFFSET,
	CONVERT_POINTEE, /* `letters` say what it is */
};

enum { MAX_POINTER_LETTERS = 7, SHORT_TEXT = 16 };

struct step {
	struct bytes text; /* SHORT_TEXT bytes can be read there, however few it has */
	enum conversion conversion;
	bool is_plain; /* a field as %d, %u or %x, filled on the left to `plain_width` at most */
	uint8_t plain_width;
	struct int_type type; /* as which a number is read */
	const struct node *argument;
	const struct node *width, *precision; /* or NULL */
	bool aligns_left, fills_zeros, shows_base;
	char plus; /* what stands before a number that is not negative, or NUL */
	char letters[MAX_POINTER_LETTERS + 1];
};

struct program {
	const struct step *steps;
	size_t count;
	bool needs_symbols;
};

/* Sets *out only if the verdict is VERDICT_COMPILED. */
enum verdict program_compile(const struct trace_format *format, struct arena *arena,
			     const struct program **out);
void program_run(const struct program *program, const struct printing *sample);
/* The conversion alone, without the text before it. */
void step_convert(const struct step *step, const struct printing *sample);
