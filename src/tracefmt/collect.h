/*
 * Makes a recording's tracing data (FEATURE_TRACING_DATA) from tracefs: the formats of the
 * tracepoints that it samples. The functions keep no state and no argument, so any thread may call
 * them.
 */
#pragma once

#include "base/buffer.h"

struct system;

struct tracepoint_wanted {
	uint64_t id; /* attr.config */
	/* "system:name" if known, or NULL. It saves a search; a wrong one does no harm. */
	const char *name;
};

/* Adds the data to `out`, unpadded. A tracepoint may be wanted more than once. */
MUST_USE struct error *tracing_data_collect(const struct system *system,
					    const struct tracepoint_wanted *wanted, size_t count,
					    struct buffer *out);
/* The same with formats that have only a name and an id: enough for perf to open a recording. */
void tracing_data_blank(const struct tracepoint_wanted *wanted, size_t count, struct buffer *out);
