/* Spends its time where there are no unwind rules: in a PLT made by lld, and in x86-64 assembly. */
#include "spin.h"
#include <pthread.h>

void bare(void);
__asm__(".text; .skip 256; .type bare, @function\n"
	"bare: mov $4, %eax; 1: dec %eax; jnz 1b; ret\n"
	".size bare, . - bare");

FUNCTION void caller(void)
{
	for (int i = 0; i < 100000; i++) {
		bare();
		pthread_testcancel();
	}
}

int main(void)
{
	REPEAT_FOR(MS)
		caller();
	return 0;
}
