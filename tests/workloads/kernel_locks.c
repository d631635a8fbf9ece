/* Four threads contend in the kernel for their address space, and for one pipe. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 300, SIZE = 1 << 18 };

static int ends[2];

static void *contend(void *unused)
{
	char bytes[8192] = { 0 };

	for (int i = 0; i < ROUNDS; i++) {
		void *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		if (munmap(memory, SIZE) || write(ends[1], bytes, sizeof(bytes)) < 0 ||
		    read(ends[0], bytes, sizeof(bytes)) < 0)
			abort();
	}
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];

	if (pipe(ends))
		return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, contend, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
