/* touch_pages N: N page faults in `touch`, one for each page from the address that it prints. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

FUNCTION void touch(volatile char *memory, long pages, long page)
{
	for (long i = 0; i < pages; i++)
		memory[i * page] = 1;
}

int main(int argc, char **argv)
{
	long pages = argc > 1 ? strtol(argv[1], NULL, 10) : 1, page = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	madvise(memory, pages * page, MADV_NOHUGEPAGE);
	touch(memory, pages, page);
	printf("%p\n", (void *)memory);
	return 0;
}
