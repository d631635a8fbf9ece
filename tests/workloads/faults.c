/* A call tree whose functions take an exact number of page faults, each at its own depth. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

enum { PAGE = 4096 };

#define TOUCH(pages)                                  \
	do {                                          \
		volatile char *memory = fresh(pages); \
		for (int i = 0; i < (pages); i++)     \
			memory[(size_t)i * PAGE] = 1; \
	} while (0)

FUNCTION char *fresh(int pages)
{
	char *memory =
		mmap(NULL, (size_t)pages * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, (size_t)pages * PAGE, MADV_NOHUGEPAGE);
	return memory;
}

FUNCTION void leaf(int pages)
{
	TOUCH(pages);
}

FUNCTION void recurse(int depth)
{
	if (depth > 1)
		recurse(depth - 1);
	TOUCH(100 * depth + 7);
}

FUNCTION void left(int pages)
{
	leaf(pages);
	TOUCH(pages / 2 + 11);
}

FUNCTION void right(void)
{
	left(1300);
	leaf(450);
	recurse(3);
}

/* Its call is its last instruction, so the return address lies in whatever function follows. */
__attribute__((noreturn)) FUNCTION void finish(void)
{
	TOUCH(160);
	_exit(0);
}

FUNCTION void ends_in_a_call(void)
{
	finish();
}

DECOY(never_called)

int main(int argc, char **argv)
{
	left(2000);
	right();
	if (argc > 1 && fork() == 0) {
		prctl(PR_SET_NAME, argv[1]);
		leaf(900);
		_exit(0);
	}
	wait(NULL);
	ends_in_a_call();
}
