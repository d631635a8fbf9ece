/*
 * The tracepoint formats of a recording, read from its tracing data. Reading only indexes them by
 * id; a format is parsed and compiled when it is first asked for. The trace_formats owns them all.
 * One thread at a time may ask, but what is returned never changes, and any thread may print with
 * it.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "tracefmt/format.h"

struct trace_formats;

/* `in` is untrusted, and is copied. `*used` is set to the length of the data, unless it is NULL. */
MUST_USE struct error *trace_formats_read(struct bytes in, size_t *used,
					  struct trace_formats **out);
void trace_formats_free(struct trace_formats *formats);
DEFINE_AUTO(trace_formats)

/* `id` is attr.config. ERROR_NOT_FOUND if there is no such format. `formats` owns the result. */
MUST_USE struct error *trace_formats_find(struct trace_formats *formats, uint64_t id,
					  const struct trace_format **out);

/* NULL if there is none of that name. */
const struct trace_field *trace_format_field(const struct trace_format *format, const char *name);

/* Names kernel addresses, for %ps and its kin. Called from whichever thread prints. */
struct trace_symbols {
	/* The symbol that holds `address`, and how far into it that is; NULL if there is none. */
	const char *(*find)(void *context, uint64_t address, uint64_t *offset);
	void *context;
};

/* Whether printing may look up a kernel symbol. If not, the symbols need not be loaded. */
bool trace_format_needs_symbols(const struct trace_format *format);
/*
 * Adds a sample's raw bytes as the trace field of `perf script`, safe for a terminal. Only a
 * format's own text can add a tab or a newline. `symbols` may be NULL.
 */
void trace_format_print(const struct trace_format *format, struct bytes raw,
			const struct trace_symbols *symbols, struct buffer *out);
/*
 * Adds one field's value as a sort key shows it: for a number, the word after "name=" in the
 * trace text if there is one. Otherwise what trace_format_print_raw_field gives.
 */
void trace_format_print_field(const struct trace_format *format, const struct trace_field *field,
			      struct bytes raw, const struct trace_symbols *symbols,
			      struct buffer *out);

/* For --raw-trace: the stored value, with no flags or constants named. */
void trace_format_print_raw_field(const struct trace_format *format,
				  const struct trace_field *field, struct bytes raw,
				  const struct trace_symbols *symbols, struct buffer *out);
/* Adds " name=value" in that way for each field but the common ones. */
void trace_format_print_raw(const struct trace_format *format, struct bytes raw,
			    const struct trace_symbols *symbols, struct buffer *out);
