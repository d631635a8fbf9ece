/* What the vendors' tables say of this processor, as text. It only appends to `out`. */
#pragma once

#include "events/tables.h"

/* `words` are patterns for names, groups and PMUs; none means all. Returns how many entries fit. */
size_t tables_text(const struct machine_tables *tables, char *const *words, struct buffer *out);
