#include "base/heap.h"

#include <limits.h>
#include <malloc.h>

enum { LARGEST_HEAP_BLOCK = 16 << 20, HEAP_STEP = 4 << 20 };

void heap_expect_large_tables(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
	mallopt(M_TOP_PAD, HEAP_STEP);
#endif
}

void heap_give_back(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}
