/* Touches each page of three arrays of known size once: in .data, in .bss and on the heap. */
#include <stdlib.h>
#include <sys/prctl.h>

enum { PAGE = 4096 };

char filled[32 * PAGE] __attribute__((aligned(PAGE))) = { 1 };
char zeroed[64 * PAGE] __attribute__((aligned(PAGE)));

__attribute__((noinline)) static void touch(volatile char *array, size_t size)
{
	/* Within the page's second cache line, but not at its start. */
	for (size_t at = 70; at < size; at += PAGE)
		array[at] = 1;
}

int main(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	touch(filled, sizeof(filled));
	touch(zeroed, sizeof(zeroed));

	char *heap = malloc((size_t)16 * PAGE);
	if (!heap)
		return 1;
	touch(heap, (size_t)16 * PAGE);
	free(heap);
	return 0;
}
