/*
 * One tracepoint's format: its fields, and the program that its "print fmt" line was compiled to.
 * It lies in the arena of its trace_formats (formats.h). It does not change once trace_formats_find
 * has returned it, so any thread may read it.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "tracefmt/field.h"
#include "tracefmt/kernel_strings.h"

/* What all formats of one recording share. */
struct traced_kernel {
	bool big_endian, swapped;
	unsigned long_size;
	struct kernel_strings strings;
};

struct trace_format {
	const char *system, *name;
	const char *text, *print_text; /* all of it, and what follows "print fmt:" */
	const struct traced_kernel *kernel;
	struct trace_field *fields; /* in the format's order, the common ones first */
	size_t field_count;
	bool lacks_library; /* only libtraceevent can print it, and that could not be loaded */
	size_t least_size; /* a shorter sample lacks a field */

	/* The first that is there does the printing. With neither, fields are shown raw. */
	const struct trace_program *program;
	struct trace_fallback *fallback;
};

/* Fills in the name, the fields and print_text from `text` and `kernel`. */
MUST_USE struct error *format_parse(struct trace_format *format, struct arena *arena);
const struct trace_field *format_find_field(const struct trace_format *format, const char *name,
					    size_t length);
