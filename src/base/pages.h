/* Fresh memory costs a fault for each page. */
#pragma once

#include <stddef.h>

/* For memory that is about to be written whole: one call in place of the faults. */
void pages_prepare(void *memory, size_t size);
