/*
 * As a library (-DMOVER): copies code to anonymous memory at the same address, as for huge pages.
 * As a program: has its own code moved, prints a line, and then runs chain.c until it is killed or
 * MS have passed. With -DLARGE, only a whole huge page in the middle of its code is moved. With
 * -DBEYOND=N, so many bytes past its code are moved too.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void move_code(char *start, char *end);

#ifdef MOVER
void move_code(char *start, char *end)
{
	start -= (size_t)start % 4096;

	size_t size = (size_t)(end - start + 4095) / 4096 * 4096;
	char *copy = memcpy(malloc(size), start, size);
	if (mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) == MAP_FAILED)
		abort();
	memcpy(start, copy, size);
	mprotect(start, size, PROT_READ | PROT_EXEC);
	free(copy);
}
#else
#define HUGE_PAGE (2 << 20)
#ifndef BEYOND
#define BEYOND 0
#endif

#ifdef LARGE
__asm__(".text\n.skip 4096\n.balign 2 << 20");
#endif
#define NO_MAIN
#include "chain.c" // NOLINT(bugprone-suspicious-include): its code must follow the padding

int main(void)
{
#ifdef LARGE
	char *start = (char *)hot - (size_t)hot % HUGE_PAGE;

	move_code(start, start + HUGE_PAGE);
#else
	extern char _init[], etext[];

	move_code(_init, etext + BEYOND);
#endif
	puts("moved");
	fflush(stdout);
	outer();
	return 0;
}
#ifdef LARGE
__asm__(".text\n.balign 2 << 20\n.skip 4096");
#endif
#endif
