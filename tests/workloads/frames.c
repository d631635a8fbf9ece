/*
 * Runs once through each kind of frame that is hard to unwind. With -DSPINS, it spends its time in
 * a signal handler.
 */
#include "spin.h"
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

FUNCTION void use(const void *memory)
{
	__asm__ volatile("" : : "r"(memory) : "memory");
}

FUNCTION void in_handler(void)
{
#ifdef SPINS
	SPIN(MS);
#endif
}

FUNCTION void handler(int number)
{
	in_handler();
}

FUNCTION void interrupted(void)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_SIGINFO };

	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
}

/* The frame's address is kept in another register, and then behind the frame pointer. */
FUNCTION void realigned(int size)
{
	char aligned[64] __attribute__((aligned(64)));

	use(aligned);
	use(alloca(size));
}

FUNCTION int compare(const void *a, const void *b)
{
	return *(const char *)a - *(const char *)b;
}

/* Through the PLT, the loader, and back from the C library; then into the vdso. */
FUNCTION void libraries(void)
{
	char letters[] = "unwind";
	struct timespec now;

	qsort(letters, sizeof letters, 1, compare);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

FUNCTION void from_generated(void)
{
	use(NULL);
}

/* Code without rules: a leaf with no frame, and a function with a frame pointer. */
FUNCTION void generated(void)
{
#ifdef __x86_64__
	/* nop; ret; and: push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
	static const char code[] = "\x90\xc3\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, code, sizeof code);
	((void (*)(void))page)();
	((void (*)(void (*)(void)))(page + 2))(from_generated);
#endif
}

int main(int argc, char **argv)
{
	realigned(argc * 100);
	libraries();
	generated();
	interrupted();
	return 0;
}
