/*
 * A compiled "print fmt" line: a list of specs, each some fixed text and then one of printf's
 * conversions. A program lies in the arena that it was compiled into and never changes, so any
 * number of threads may run it.
 */
#pragma once

#include "tracefmt/expression.h"

enum trace_conversion {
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

struct trace_spec {
	struct bytes text; /* SHORT_TEXT bytes can be read there, however few it has */
	enum trace_conversion conversion;
	bool is_plain; /* a field as %d, %u or %x, filled on the left to `plain_width` at most */
	uint8_t plain_width;
	struct trace_int type; /* a number is cut to this type before it is printed */
	const struct trace_node *argument;
	const struct trace_node *width, *precision; /* or NULL */
	bool aligns_left, fills_zeros, shows_base;
	char plus; /* what stands before a number that is not negative, or NUL */
	char letters[MAX_POINTER_LETTERS + 1];
};

struct trace_program {
	const struct trace_spec *specs;
	size_t count;
	bool needs_symbols;
};

/* Sets *out only if the verdict is VERDICT_COMPILED. */
enum trace_verdict program_compile(const struct trace_format *format, struct arena *arena,
				   const struct trace_program **out);
void program_run(const struct trace_program *program, const struct trace_printing *sample);
/* The conversion alone, without the text before it. */
void spec_convert(const struct trace_spec *spec, const struct trace_printing *sample);
