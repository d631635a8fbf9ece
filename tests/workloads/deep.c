/*
 * usage: deep main|thread|signal|coroutine|asleep|sinking DEPTH MILLISECONDS
 *
 * `reader` and `writer` take turns above DEPTH frames of `descend`, and each has a leaf of its own.
 * The first word says on which stack that happens. The frames are alike under both, so an outer
 * frame from another moment would show. With "sinking", `reader` goes a little deeper each time,
 * and only then `writer` has a turn, at the full depth.
 */
#include "spin.h"
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#ifndef FRAME_BYTES
#define FRAME_BYTES 1000
#endif

enum { STACK_BYTES = 32 << 20 };

static int depth, milliseconds, sleeps;

FUNCTION void read_leaf(void)
{
	if (sleeps)
		usleep(milliseconds * 1000);
	BURN();
}

FUNCTION void write_leaf(void)
{
	BURN();
}

/* Most of a large frame's pages stay untouched. */
FUNCTION void descend(int left, void (*leaf)(void))
{
	volatile char frame[FRAME_BYTES];

	frame[0] = 1;
	if (left > 1)
		descend(left - 1, leaf);
	else
		leaf();
	frame[1] = frame[0];
}

FUNCTION void reader(void)
{
	descend(depth, read_leaf);
}

FUNCTION void writer(void)
{
	descend(depth, write_leaf);
}

FUNCTION void work(void)
{
	REPEAT_FOR(milliseconds) {
		reader();
		if (sleeps)
			break;
		writer();
	}
}

FUNCTION void *in_thread(void *unused)
{
	work();
	return unused;
}

FUNCTION void in_handler(int number)
{
	work();
}

FUNCTION void in_coroutine(void)
{
	work();
}

FUNCTION void interrupted(void)
{
	stack_t stack = { .ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES };
	struct sigaction action = { .sa_handler = in_handler, .sa_flags = SA_ONSTACK };

	sigaltstack(&stack, NULL);
	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
}

/* In the middle of memory that goes on far beyond it. */
FUNCTION void start_coroutine(void)
{
	static ucontext_t caller, callee;
	char *heap = memset(malloc(STACK_BYTES), 1, STACK_BYTES / 4);

	getcontext(&callee);
	callee.uc_stack = (stack_t){ .ss_sp = heap, .ss_size = STACK_BYTES / 8 };
	callee.uc_link = &caller;
	makecontext(&callee, in_coroutine, 0);
	swapcontext(&caller, &callee);
}

FUNCTION void start_thread_and_wait(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_create(&thread, &attributes, in_thread, NULL);
	pthread_join(thread, NULL);
}

FUNCTION void sink(void)
{
	int full_depth = depth;

	for (depth = 10; depth <= full_depth; depth += 10)
		REPEAT_FOR(milliseconds)
			reader();
	depth = full_depth;
	REPEAT_FOR(milliseconds)
		writer();
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	depth = (int)strtol(argv[2], NULL, 10);
	milliseconds = (int)strtol(argv[3], NULL, 10);
	sleeps = !strcmp(argv[1], "asleep");
	if (!strcmp(argv[1], "thread"))
		start_thread_and_wait();
	else if (!strcmp(argv[1], "signal"))
		interrupted();
	else if (!strcmp(argv[1], "coroutine"))
		start_coroutine();
	else if (!strcmp(argv[1], "sinking"))
		sink();
	else
		work();
	return 0;
}
