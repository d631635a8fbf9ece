/*
 * Constant strings that tracepoints record by address: the contents of tracefs's printk_formats. A
 * zeroed table is empty. It borrows the text that it was parsed from, and once it is parsed any
 * thread may search it.
 */
#pragma once

#include "base/cursor.h"
#include "base/map.h"

struct kernel_strings {
	MAP(struct bytes) texts; /* by address */
};

/* The strings point into `listing`. False without memory. */
MUST_USE bool kernel_strings_parse(struct kernel_strings *strings, const char *listing);
/* NULL if no string is known to lie there. */
const struct bytes *kernel_strings_find(const struct kernel_strings *strings, uint64_t address);
void kernel_strings_release(struct kernel_strings *strings);
