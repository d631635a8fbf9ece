/*
 * Two threads share one CPU, and pass a byte to and fro between spins. Each prints its id and the
 * kernel's own account of it: nanoseconds run, nanoseconds waited for a CPU, and turns on one.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "spin.h"

enum { ROUNDS = 20 };

static int there[2], back[2];

static void print_account(void)
{
	char account[128] = "";
	FILE *file = fopen("/proc/thread-self/schedstat", "r");

	if (file && fgets(account, sizeof(account), file))
		printf("%d %s", gettid(), account);
	if (file)
		fclose(file);
}

FUNCTION void pass_and_spin(int from, int to)
{
	char byte;

	for (int round = 0; round < ROUNDS; round++) {
		if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
			_exit(1);
		SPIN(5);
	}
}

static void *partner(void *unused)
{
	pthread_setname_np(pthread_self(), "partner");
	pass_and_spin(there[0], back[1]);
	print_account();
	return unused;
}

int main(void)
{
	pthread_t thread;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (pipe(there) || pipe(back) || write(back[1], "x", 1) != 1 ||
	    sched_setaffinity(0, sizeof(one), &one) || pthread_create(&thread, NULL, partner, NULL))
		return 1;
	pass_and_spin(back[0], there[1]);
	pthread_join(thread, NULL);
	print_account();
	return 0;
}
