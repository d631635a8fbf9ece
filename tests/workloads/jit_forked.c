/* Three generations run one page of x86-64 code. Each lists only what it has added to it. */
#include "spin.h"
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void run(char *code)
{
	REPEAT_FOR(MS)
		((void (*)(long))code)(2000000);
}

/* Prints the path of the map. */
static void generate(char *code, const char *name)
{
	/* 1: dec %rdi; jnz 1b; ret */
	static const unsigned char count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	char path[64];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "a");
	fprintf(map, "%lx 40 %s\n", (unsigned long)code, name);
	fclose(map);
	dprintf(STDOUT_FILENO, "%s\n", path);
	memcpy(code, count_down, sizeof count_down);
}

int main(void)
{
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	generate(page, "jitted_first");
	if (!fork()) {
		generate(page + 0x40, "jitted_by_child");
		if (!fork()) {
			run(page);
			run(page + 0x40);
			generate(page + 0x80, "jitted_by_grandchild");
			run(page + 0x80);
		}
		wait(NULL);
		_exit(0);
	}
	wait(NULL);
	generate(page + 0x40, "jitted_last");
	run(page + 0x40);
	return 0;
}
