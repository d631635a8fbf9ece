/*
 * Calls that are hard to time, in known numbers. Build it with -foptimize-sibling-calls. A nap is a
 * lower bound on a call's time, however busy the machine is.
 */
#include <pthread.h>
#include <setjmp.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

enum { NAP_US = 2000, THREADS = 3, STACK_BYTES = 65536 };

static volatile int sink;
static jmp_buf way_out;
static ucontext_t caller, coroutines[2];

FUNCTION void nap(void)
{
	usleep(NAP_US);
	sink++;
}

FUNCTION void recursive(int depth)
{
	if (depth)
		recursive(depth - 1);
	nap();
	sink++;
}

FUNCTION void thunk(void)
{
	nap();
}

FUNCTION void to_library(void)
{
	sink++;
	usleep(NAP_US);
}

FUNCTION void by_pointer(void (*callee)(void))
{
	callee();
}

FUNCTION void ping(int left);

FUNCTION void pong(int left)
{
	if (left)
		ping(left - 1);
	else
		nap();
}

FUNCTION void ping(int left)
{
	sink++;
	pong(left);
}

FUNCTION void may_escape(int escapes)
{
	if (escapes)
		longjmp(way_out, 1);
}

FUNCTION void risky(int escapes)
{
	sink++;
	may_escape(escapes);
}

/* After an escape, the callee returns at the very depth of the call that never did. */
FUNCTION void take_risks(void)
{
	for (volatile int i = 0; i < 10; i++) {
		if (!setjmp(way_out))
			risky(i % 2);
		may_escape(0);
	}
	sink++;
}

/* At -O2, its loop begins with its first instruction. */
FUNCTION void count_down(volatile int *left)
{
	while (--*left)
		continue;
}

FUNCTION void suspended(int which)
{
	swapcontext(&coroutines[which], &caller);
	sink++;
}

/* The calls end in the order in which they began, each on a stack of its own. */
static void interleave(void)
{
	static char stacks[2][STACK_BYTES];

	for (int i = 0; i < 2; i++) {
		getcontext(&coroutines[i]);
		coroutines[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = STACK_BYTES };
		coroutines[i].uc_link = &caller;
		makecontext(&coroutines[i], (void (*)(void))suspended, 1, i);
		swapcontext(&caller, &coroutines[i]);
	}
	nap();
	for (int i = 0; i < 2; i++)
		swapcontext(&caller, &coroutines[i]);
}

FUNCTION void work(void)
{
	nap();
	sink++;
}

/* The last job fails before its end. */
static void *serve(void *result)
{
	for (int job = 0; job < 6; job++) {
		STAP_PROBE(shop, job__start);
		work();
		if (job < 5)
			STAP_PROBE(shop, job__done);
	}
	return result;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < 5; i++) {
		recursive(9);
		thunk();
		to_library();
		by_pointer(nap);
		ping(2);
		count_down(&(int){ 7 });
	}
	take_risks();
	interleave();
	if (!fork())
		_exit(serve(NULL) != NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, serve, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return wait(NULL) < 0;
}
