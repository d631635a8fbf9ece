/*
 * Separated values end up in spreadsheets, where a cell such as "=1+2" is a formula and a double
 * quote opens a cell that runs on over the next rows. An apostrophe in front keeps either a text.
 * These keep no state, so any thread may call them.
 */
#pragma once

#include "base/buffer.h"

/* For the one cell that `out` holds from `start` on. A cell that will be `quoted` may start so. */
void formula_defuse_cell(struct buffer *out, size_t start, bool quoted);
/*
 * For lines that stand between the rows, such as comments and call graphs, in which a name may
 * bring its own separators. `separator` is NULL if the output is not separated values.
 */
void formula_defuse_lines(struct buffer *out, size_t start, const char *separator);
