/* Calls `work` 100 times in each of: main, three threads, a child, and a child that execs. */
#define _SDT_HAS_SEMAPHORES 1
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 100, THREADS = 3 };

__attribute__((section(".probes"))) volatile unsigned short app_tick_semaphore;
static volatile int sink;
static const char *volatile text = "abc";

static inline __attribute__((always_inline)) void inlined(int n)
{
	sink = n;
}

static __attribute__((noinline)) void cloned(int n, int unused)
{
	sink += n;
}

__attribute__((noipa)) void work(int n)
{
	if (n % 4 == 0)
		sink = 7; /* a quarter */
	if (app_tick_semaphore)
		STAP_PROBE1(app, tick, n);
	inlined(n);
	cloned(n, 1);
	inlined(n + 1);
}

static void *loop(void *result)
{
	for (int n = 0; n < CALLS; n++) {
		work(n);
		sink = (int)strnlen(text, 9);
	}
	return result;
}

int main(int count, char **words)
{
	pthread_t threads[THREADS];
	int status;
	char byte;

	if (count > 1 && !strcmp(words[1], "wait") && read(0, &byte, 1) != 1)
		return 1;
	loop(NULL);
	if (count > 1 && !strcmp(words[1], "alone"))
		return 0;
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, loop, NULL))
			return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int execs = 0; execs < 2; execs++) {
		pid_t child = fork();

		if (!child && execs)
			execl(words[0], words[0], "alone", NULL);
		if (!child)
			_exit(loop(NULL) != NULL);
		if (child < 0 || waitpid(child, &status, 0) != child || status)
			return 1;
	}
	return 0;
}
