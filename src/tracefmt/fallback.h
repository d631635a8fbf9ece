/*
 * Prints through libtraceevent, which may know a function or conversion that we do not. The library
 * trusts its input, and a damaged format can crash it: so it runs in a process of its own.
 */
#pragma once

#include "tracefmt/format.h"

/* NULL if the library is not installed, or cannot parse the format either. */
struct fallback *fallback_new(const struct trace_format *format);
bool fallback_is_available(void);
void fallback_free(struct fallback *fallback);
/* Thread-safe. If it fails, it adds nothing. */
bool fallback_print(struct fallback *fallback, struct bytes raw,
		    const struct trace_symbols *symbols, struct buffer *out);
