/* Calls that do next to nothing. Without frame pointers, each begins with another kind of
 * instruction. */
#include "spin.h"

static volatile int sink;

/* The kernel does a push itself, and steps through the others. */
FUNCTION int pushes(void)
{
#ifdef __x86_64__
	__asm__ volatile("" ::: "rbx");
#endif
	return sink;
}

FUNCTION int reserves(void)
{
	volatile char room[512];

	room[0] = 1;
	return room[0];
}

FUNCTION int only_loads(void)
{
	return sink;
}

FUNCTION void hammer(void)
{
	for (int i = 0; i < 2000; i++) {
		pushes();
		reserves();
		only_loads();
	}
	sink++;
}

int main(void)
{
	hammer();
	return 0;
}
