/* All of this runs in a signal handler, so it allocates nothing and takes no lock. */
#include "cmd/common/shrinking.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#include "base/printable.h"
#include "cmd/cli/command.h"
#include "object/common/regular_file.h"

/* A line of /proc/self/maps: "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
struct maps_line {
	char text[PATH_MAX + 128];
};

static bool read_line(int fd, struct maps_line *line)
{
	size_t length = 0;
	char byte = 0;

	while (read(fd, &byte, 1) == 1 && byte != '\n')
		if (length + 1 < sizeof(line->text))
			line->text[length++] = byte;
	line->text[length] = '\0';
	return length;
}

static uintptr_t take_hex(const char **text)
{
	static const char digits[] = "0123456789abcdef";
	uintptr_t value = 0;

	for (const char *digit; **text && (digit = strchr(digits, *(*text)++));)
		value = value << 4 | (uintptr_t)(digit - digits);
	return value;
}

/* The path lies in `line`. */
static const char *file_mapped_at(uintptr_t address, struct maps_line *line)
{
	AUTO_CLOSE int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);

	while (fd >= 0 && read_line(fd, line)) {
		const char *at = line->text;
		uintptr_t start = take_hex(&at), end = take_hex(&at);

		if (address >= start && address < end && strchr(at, '/'))
			return strchr(at, '/');
	}
	return "a file";
}

static void say_shrunk(const char *path)
{
	static const char rest[] =
		" shrank while it was being read, or its disk failed\n"
		"  The output is incomplete. Try again when nothing is writing to that file.\n";
	char text[sizeof("tacho: ") + sizeof(struct maps_line) + sizeof(rest)];
	char *end = stpcpy(text, "tacho: ");

	for (size_t left = strlen(path), step; left; path += step, left -= step) {
		step = printable_length(path, left);
		end = mempcpy(end, step ? path : "?", step ?: 1);
		step = step ?: 1;
	}
	end = stpcpy(end, rest);
	(void)!write(STDERR_FILENO, text, (size_t)(end - text));
}

static void wait_for_exit(int number __attribute__((unused)))
{
	for (;;)
		pause();
}

static void end_command(int number, siginfo_t *fault, void *context __attribute__((unused)))
{
	struct sigaction former, wait = { .sa_handler = wait_for_exit };
	struct maps_line line;

	if (fault->si_code != BUS_ADRERR) {
		regular_file_pass_on_crash(number);
		return;
	}
	/* Several threads may get here. The one that replaces this handler speaks for all. */
	sigaction(number, &wait, &former);
	if (former.sa_handler == wait_for_exit)
		wait_for_exit(number);

	const char *path = file_mapped_at((uintptr_t)fault->si_addr, &line);
	terminal_abandon();
	say_shrunk(path);
	_exit(STATUS_FAILED);
}

void shrinking_ends_command(void)
{
	struct sigaction action = { .sa_sigaction = end_command, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}
