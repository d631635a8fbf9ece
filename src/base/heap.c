#include "base/heap.h"

#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

/* Only what is touched becomes memory. */
#define HUGE_HEAP_BYTES (256 * MIB)
#define LARGEST_HEAP_BLOCK (16 * MIB)
#define HUGE_PAGE_BYTES (2 * MIB)

/* More threads than this would queue for one heap's lock. */
enum { THREADS_ON_ONE_HEAP = 4 };

void heap_expect_large_tables(unsigned threads)
{
#ifdef __GLIBC__
	char *start = sbrk(0);

	if (threads <= THREADS_ON_ONE_HEAP)
		mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
	/* One allocation makes the heap grow by all of the padding. */
	mallopt(M_TOP_PAD, HUGE_HEAP_BYTES);
	void *volatile block = malloc(LARGEST_HEAP_BLOCK / 2);
	mallopt(M_TOP_PAD, HUGE_PAGE_BYTES);
	free(block);

	char *end = sbrk(0);
	start += -(uintptr_t)start % HUGE_PAGE_BYTES;
	if (end > start)
		madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
#else
	(void)threads;
#endif
}
