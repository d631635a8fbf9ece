/*
 * Linked into a copy of tacho in place of the allocating functions of the C library, to make one
 * allocation fail. They are numbered from 1, in the order of the calls.
 *
 *   TACHO_FAIL_ALLOCATION=N     the Nth fails
 *   TACHO_LOG_ALLOCATIONS=FILE  gets a line for each: its number, then its callers' addresses
 *
 * What shared libraries allocate for themselves is neither counted nor failed.
 */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { OWN_FRAMES = 2, MOST_FRAMES = 12 };

static atomic_ulong allocations;
static unsigned long failing;
static int log_fd = -1;

// NOLINTBEGIN(concurrency-mt-unsafe): this runs before there are threads
__attribute__((constructor)) static void read_settings(void)
{
	const char *number = getenv("TACHO_FAIL_ALLOCATION"),
		   *log = getenv("TACHO_LOG_ALLOCATIONS");

	if (number)
		failing = strtoul(number, NULL, 10);
	if (log)
		log_fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
}
// NOLINTEND(concurrency-mt-unsafe)

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
extern const char __executable_start[], etext[];

/* Not inlined, so that OWN_FRAMES is right: this one and the wrapper. */
__attribute__((noinline)) static bool next_fails(void)
{
	unsigned long number = ++allocations;

	if (log_fd >= 0) {
		void *frames[MOST_FRAMES];
		char line[20 * (MOST_FRAMES + 1)];
		int depth = backtrace(frames, MOST_FRAMES), length = sprintf(line, "%lu", number);

		for (int i = OWN_FRAMES; i < depth; i++) {
			uintptr_t call = (uintptr_t)frames[i] - 1;

			if (call >= (uintptr_t)__executable_start && call < (uintptr_t)etext)
				length += sprintf(line + length, " %lx",
						  call - (uintptr_t)__executable_start);
		}
		dprintf(log_fd, "%s\n", line);
	}
	if (number == failing)
		errno = ENOMEM;
	return number == failing;
}

/* meson.build lists the same names. */
#define WRAP(type, name, failure, parameters, ...)                            \
	type __real_##name parameters;                                        \
	type __wrap_##name parameters;                                        \
	type __wrap_##name parameters                                         \
	{                                                                     \
		return next_fails() ? (failure) : __real_##name(__VA_ARGS__); \
	}

WRAP(void *, malloc, NULL, (size_t size), size)
WRAP(void *, calloc, NULL, (size_t count, size_t size), count, size)
WRAP(void *, realloc, NULL, (void *old, size_t size), old, size)
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), old, count, size)
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), alignment, size)
WRAP(char *, strdup, NULL, (const char *text), text)
WRAP(char *, strndup, NULL, (const char *text, size_t size), text, size)
WRAP(int, vasprintf, -1, (char **out, const char *format, va_list values), out, format, values)
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
