#include "object/common/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

static MUST_USE struct error *check_regular(int result, const struct stat *status, const char *path)
{
	if (result != 0)
		return error_system(errno, "%s", path);
	if (!S_ISREG(status->st_mode))
		return error_new(ERROR_UNSUPPORTED, "%s is not a regular file", path);
	return NULL;
}

struct error *regular_file_open(const char *path, int *fd)
{
	struct stat status;

	TRY(check_regular(stat(path, &status), &status, path));
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return *fd < 0 ? error_system(errno, "%s", path) : NULL;
}

struct error *regular_file_map(int fd, const char *path, struct bytes *out)
{
	struct stat status;
	void *image = NULL;

	TRY(check_regular(fstat(fd, &status), &status, path));
	if (status.st_size)
		image = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (image == MAP_FAILED)
		return error_system(errno, "%s", path);
	*out = (struct bytes){ image, (size_t)status.st_size };
	return NULL;
}

void regular_file_unmap(struct bytes image)
{
	if (image.size)
		munmap((void *)image.data, image.size);
}

void regular_file_evict(struct bytes part)
{
	size_t into_page = (uintptr_t)part.data % (size_t)getpagesize();

	if (part.size)
		madvise((void *)(part.data - into_page), part.size + into_page, MADV_DONTNEED);
}

static bool map_zeros_at(char *address)
{
	size_t page = (size_t)getpagesize();
	char *start = address - (uintptr_t)address % page;

	return mmap(start, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
	       start;
}

/* It gets SIGSEGV's handler, which may have a terminal to restore. */
void regular_file_pass_on_crash(int number)
{
	struct sigaction on_crash = { .sa_handler = SIG_DFL };

	sigaction(SIGSEGV, NULL, &on_crash);
	sigaction(number, &on_crash, NULL);
	raise(number);
}

static void fill_with_zeros(int number, siginfo_t *fault, void *context __attribute__((unused)))
{
	if (fault->si_code != BUS_ADRERR || !map_zeros_at(fault->si_addr))
		regular_file_pass_on_crash(number);
}

void regular_file_survive_truncation(void)
{
	struct sigaction action = { .sa_sigaction = fill_with_zeros, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}
