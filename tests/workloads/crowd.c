/*
 * Processes that are hard to attach to. Each makes the file `ready` once it is set up.
 *   crowd idle N   N sleeping threads, and one that spins in hot
 *   crowd orphan   the main thread ends, and another spins in hot
 *   crowd churn    threads start and end without pause
 *   crowd maps     tens of thousands of mappings, and a thread that spins in hot
 *   crowd late N   behind N sleeping threads, one starts workers until the file `go` appears;
 *                  then each worker causes FAULTS page faults in `touch`, and their number is
 * printed
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

enum { FAULTS = 10, MOST_WORKERS = 3000, MAPPINGS = 30000 };

static pthread_t first;
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;

static pthread_t start(void *(*run)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 * 1024);
	if (pthread_create(&thread, &small, run, NULL))
		abort();
	return thread;
}

static void ready(void)
{
	fclose(fopen("ready", "w"));
}

FUNCTION void *hot(void *unused)
{
	ready();
	SPIN(60000);
	return unused;
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void *orphan(void *unused)
{
	pthread_join(first, NULL);
	return hot(unused);
}

static void *brief(void *unused)
{
	return unused;
}

static void *churn(void *unused)
{
	for (;;)
		pthread_join(start(brief), NULL);
	return unused;
}

FUNCTION void *touch(void *unused)
{
	long page = sysconf(_SC_PAGESIZE);
	volatile char *memory = mmap(NULL, FAULTS * page, PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	pthread_rwlock_rdlock(&gate);
	for (int i = 0; i < FAULTS; i++)
		memory[i * page] = 1;
	return unused;
}

static void *late(void *unused)
{
	static pthread_t workers[MOST_WORKERS];
	int count = 0;

	pthread_rwlock_wrlock(&gate);
	ready();
	for (; access("go", F_OK); usleep(500))
		if (count < MOST_WORKERS)
			workers[count++] = start(touch);
	pthread_rwlock_unlock(&gate);
	for (int i = 0; i < count; i++)
		pthread_join(workers[i], NULL);
	printf("%d\n", count);
	exit(0);
	return unused;
}

int main(int argc, char **argv)
{
	first = pthread_self();
	for (long i = argc > 2 ? strtol(argv[2], NULL, 10) : 0; i > 0; i--)
		start(idle);
	if (!strcmp(argv[1], "orphan")) {
		start(orphan);
		pthread_exit(NULL);
	}
	if (!strcmp(argv[1], "churn")) {
		start(churn);
		ready();
		churn(NULL);
	}
	if (!strcmp(argv[1], "maps"))
		for (int i = 0; i < MAPPINGS; i++)
			(void)mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	start(strcmp(argv[1], "late") ? hot : late);
	pause();
}
