/*
 * Lets a tracepoint's format name the kernel addresses in its fields. Nothing is allocated, and any
 * worker may call it.
 */
#pragma once

#include "resolve/dso/dso_offset.h"
#include "tracefmt/formats.h"

/* `snapshot` outlives the result. */
struct trace_symbols trace_symbols_of(const struct thread_snapshot *snapshot);
