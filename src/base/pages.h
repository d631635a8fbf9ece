/*
 * Fresh memory costs a page fault for each page that is touched. Any thread may call this, on
 * memory that it owns.
 */
#pragma once

#include <stddef.h>

/* For memory that is about to be written whole: one call in place of the faults. */
void pages_prepare(void *memory, size_t size);
