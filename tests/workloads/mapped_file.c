/*
 * mapped_file FILE (OFFSET ENTRY NAME)...: for each triple, maps FILE from OFFSET on as code, and
 * in a child process calls ENTRY bytes into it. A NAME other than "-" goes into the perf map.
 */
#include "spin.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void list(const char *code, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "a");
	fprintf(map, "%lx 6 %s\n", (unsigned long)code, name);
	fclose(map);
}

int main(int argc, char **argv)
{
	for (int i = 2; i + 2 < argc; i += 3) {
		char *code = mmap(NULL, 32768, PROT_READ | PROT_EXEC, MAP_PRIVATE,
				  open(argv[1], O_RDONLY), strtol(argv[i], NULL, 0));

		if (code == MAP_FAILED)
			return 1;
		code += strtol(argv[i + 1], NULL, 0);
		if (argv[i + 2][0] != '-')
			list(code, argv[i + 2]);
		if (!fork()) {
			REPEAT_FOR(MS)
				((void (*)(long))code)(2000000);
			return 0;
		}
		wait(NULL);
	}
	return 0;
}
