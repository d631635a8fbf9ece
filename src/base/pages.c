#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

enum { POPULATE_READ = 22, POPULATE_WRITE = 23, WORTH_A_CALL = 32 * 1024 };

static void advise(const void *memory, size_t size, int advice)
{
	size_t into_page = (uintptr_t)memory % (size_t)getpagesize();

	madvise((char *)memory - into_page, size + into_page, advice);
}

/* Kernels before 5.14 refuse these two, and the faults then happen after all. */
void pages_prepare(void *memory, size_t size)
{
	if (memory && size >= WORTH_A_CALL)
		advise(memory, size, POPULATE_WRITE);
}

void pages_map(const void *memory, size_t size)
{
	if (size >= WORTH_A_CALL)
		advise(memory, size, POPULATE_READ);
}

void pages_release(const void *memory, size_t size)
{
	if (size)
		advise(memory, size, MADV_DONTNEED);
}
