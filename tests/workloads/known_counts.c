/* known_counts N: touches N new pages, calls getppid N times, writes `watched` N times, and sleeps
 * N/100 times. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

volatile long watched = 1;

__attribute__((noinline)) static void step(volatile char *page)
{
	*page = 1;
	watched = syscall(SYS_getppid);
}

int main(int argc, char **argv)
{
	size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0, page = (size_t)getpagesize();
	char *pages = mmap(NULL, (count + 1) * page, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return 1;
	madvise(pages, (count + 1) * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		step(pages + i * page);
	for (size_t i = 0; i < count / 100; i++)
		usleep(1000);
	return 0;
}
