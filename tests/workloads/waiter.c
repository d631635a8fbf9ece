/*
 * waiter SPIN_MS SLEEP_MS [ROUNDS]: spins, then sleeps, and prints by its own clocks how many
 * nanoseconds it spent running, asleep, and in all.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

__attribute__((noinline)) static void work(long long ms)
{
	for (long long end = now(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;
	     now(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (volatile int i = 0; i < 200000; i++)
			continue;
}

__attribute__((noinline)) static long long rest(long long ms)
{
	long long start = now(CLOCK_MONOTONIC);

	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
	return now(CLOCK_MONOTONIC) - start;
}

int main(int count, char **arguments)
{
	long long start = now(CLOCK_MONOTONIC), asleep = 0;

	for (int round = count > 3 ? (int)strtol(arguments[3], NULL, 10) : 1; round > 0; round--) {
		work(strtoll(arguments[1], NULL, 10));
		asleep += rest(strtoll(arguments[2], NULL, 10));
	}
	printf("%lld %lld %lld\n", now(CLOCK_THREAD_CPUTIME_ID), asleep,
	       now(CLOCK_MONOTONIC) - start);
	return 0;
}
