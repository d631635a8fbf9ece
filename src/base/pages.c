#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

void pages_prepare(void *memory, size_t size)
{
	enum { POPULATE_WRITE = 23, WORTH_A_CALL = 32 * 1024 };
	size_t into_page = (uintptr_t)memory % (size_t)getpagesize();

	/* Kernels before 5.14 refuse it, and the faults then happen after all. */
	if (memory && size >= WORTH_A_CALL)
		madvise((char *)memory - into_page, size + into_page, POPULATE_WRITE);
}
