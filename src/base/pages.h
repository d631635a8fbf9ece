/*
 * Fresh memory costs a page fault for each page that is touched. Any thread may call this, on
 * memory that it owns.
 */
#pragma once

#include <stddef.h>

/* For memory that is about to be written whole: one call in place of the faults. */
void pages_prepare(void *memory, size_t size);
/* The same for a part of a mapped file that is about to be read. */
void pages_map(const void *memory, size_t size);
/* Takes a part of a mapped file out of resident memory. It stays readable. */
void pages_release(const void *memory, size_t size);
