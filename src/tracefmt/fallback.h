/*
 * Prints through libtraceevent, which may know a function or conversion that our compiler does not.
 * The library trusts its input, and a damaged format can crash it, so each fallback forks a process
 * of its own, which fallback_free ends. Any thread may print; they take turns.
 */
#pragma once

#include "tracefmt/formats.h"

/* NULL if the library is not installed, or cannot parse the format either. */
struct trace_fallback *fallback_new(const struct trace_format *format);
bool fallback_is_available(void);
void fallback_free(struct trace_fallback *fallback);
/* If it fails, it adds nothing. */
bool fallback_print(struct trace_fallback *fallback, struct bytes raw,
		    const struct trace_symbols *symbols, struct buffer *out);
