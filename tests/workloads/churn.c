/*
 * What wears a live profiler down.
 *
 *   churn processes RATE   starts RATE short processes a second. Each has a name, a program file
 *                          (deleted while it runs) and generated code of its own.
 *   churn maps             adds executable mappings at rising addresses without end, and creates
 *                          the file `ready` once there are many.
 */
#include "spin.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, MANY_MAPS = 30000, MOST_MAPS = 60000, CHILD_MS = 2, LARGEST_PROGRAM = 1 << 24 };

FUNCTION int short_life(void)
{
	void *code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	SPIN(CHILD_MS);
	return code == MAP_FAILED;
}

static void copy_self(const char *path)
{
	int from = open("/proc/self/exe", O_RDONLY), to = open(path, O_WRONLY | O_CREAT, 0700);

	if (sendfile(to, from, NULL, LARGEST_PROGRAM) <= 0)
		exit(1);
	close(from);
	close(to);
}

/* A file stays for a second or so, as a build's test programs do. */
static void start_processes(long rate)
{
	struct timespec next;
	char path[64];

	clock_gettime(CLOCK_MONOTONIC, &next);
	for (long number = 0;; number++) {
		snprintf(path, sizeof path, "./child-%ld", number);
		copy_self(path);
		if (!fork())
			_exit(execl(path, path, NULL));
		wait(NULL);
		snprintf(path, sizeof path, "./child-%ld", number - rate);
		unlink(path);
		next.tv_nsec += 1000000000 / rate;
		next.tv_sec += next.tv_nsec / 1000000000;
		next.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

/* Each mapping is of another offset, so that none merges with its neighbour. */
FUNCTION void grow_maps(void)
{
	int fd = open("/proc/self/exe", O_RDONLY);
	char *base = (char *)(1L << 40);

	for (long number = 0;; number++) {
		(void)mmap(base + number * PAGE, PAGE, PROT_READ | PROT_EXEC,
			   MAP_PRIVATE | MAP_FIXED, fd, 0);
		if (number >= MOST_MAPS)
			munmap(base + (number - MOST_MAPS) * PAGE, PAGE);
		if (number == MANY_MAPS)
			close(creat("ready", 0600));
		for (int i = 0; i < 5000; i++)
			__asm__ volatile("");
	}
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "processes"))
		start_processes(strtol(argv[2], NULL, 10));
	if (argc == 2 && !strcmp(argv[1], "maps"))
		grow_maps();
	return short_life();
}
