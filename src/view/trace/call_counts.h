/* The table of `script report syscall-counts`. It keeps no state, so any thread may call it. */
#pragma once

#include "analysis/trace/call_counts.h"
#include "base/buffer.h"

/* `comm` is the command that they are of, or NULL for all. */
void view_call_counts(const struct call_counts *counts, const char *comm, struct buffer *out);
