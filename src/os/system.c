#include "os/system.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

enum { LARGEST_FILE = 1024 * MIB };

int system_try_event(const struct system *system, struct event_attr attr, struct event_scope scope)
{
	attr.size = MAX(attr.size, ATTR_SIZE_PORTABLE);
	attr.flags = (attr.flags | ATTR_DISABLED) & ~ATTR_ENABLE_ON_EXEC;

	AUTO_CLOSE int fd = system->open_event(system, &attr, scope);
	return fd < 0 ? -fd : 0;
}

static const char *root_for(const struct system *system, const char *path)
{
	bool about_processes =
		text_equal(path, "/proc") ||
		(text_starts(path, "/proc/") && isdigit((unsigned char)path[strlen("/proc/")]));

	return about_processes && system->process_root ? system->process_root : system->root;
}

PRINTF_LIKE(3, 0)
static int open_path(const struct system *system, int flags, const char *format, va_list arguments)
{
	char path[PATH_MAX];
	int length = vsnprintf(path, sizeof(path), format, arguments);

	if (length < 0)
		return -EINVAL;

	const char *root = root_for(system, path);
	size_t root_length = strlen(root);
	if (root_length + (size_t)length >= sizeof(path))
		return -ENAMETOOLONG;
	memmove(path + root_length, path, (size_t)length + 1);
	memcpy(path, root, root_length); // NOLINT(bugprone-not-null-terminated-result): a prefix

	int fd = open(path, O_RDONLY | O_CLOEXEC | flags);
	return fd < 0 ? -errno : fd;
}

/* Inside a variadic function whose last named parameter is `format`. */
#define OPEN_FROM_ARGUMENTS(system, flags, format)                      \
	({                                                              \
		va_list arguments_;                                     \
		va_start(arguments_, format);                           \
		int fd_ = open_path(system, flags, format, arguments_); \
		va_end(arguments_);                                     \
		fd_;                                                    \
	})

int system_open(const struct system *system, int flags, const char *path, ...)
{
	return OPEN_FROM_ARGUMENTS(system, flags, path);
}

bool system_has(const struct system *system, const char *path, ...)
{
	AUTO_CLOSE int fd = OPEN_FROM_ARGUMENTS(system, O_PATH, path);

	return fd >= 0;
}

FILE *system_stream(const struct system *system, const char *path, ...)
{
	int fd = OPEN_FROM_ARGUMENTS(system, 0, path);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");

	if (!stream) {
		cleanup_descriptor(&fd);
		errno = fd < 0 ? -fd : ENOMEM;
	}
	return stream;
}

int system_read(const struct system *system, struct buffer *out, const char *path, ...)
{
	AUTO_CLOSE int fd = OPEN_FROM_ARGUMENTS(system, O_NONBLOCK, path);
	size_t start = out->size;

	if (fd < 0)
		return fd;
	/* The kernel's files do not know their size. */
	while (out->size - start < LARGEST_FILE) {
		char *room = buffer_room(out, 4 * KIB);
		if (!room)
			return -ENOMEM;

		ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, out->capacity - out->size - 1));
		if (got <= 0)
			return got ? -errno : 0;
		out->size += (size_t)got;
	}
	return -EFBIG;
}

static bool read_line(int fd, char *out, size_t size)
{
	ssize_t got = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, out, size));

	if (got > 0 && out[got - 1] == '\n')
		got--;

	bool fits = got >= 0 && (size_t)got < size;
	out[fits ? got : 0] = '\0';
	return fits;
}

bool system_line(const struct system *system, char *out, size_t size, const char *path, ...)
{
	AUTO_CLOSE int fd = OPEN_FROM_ARGUMENTS(system, O_NONBLOCK, path);

	return read_line(fd, out, size);
}

int64_t system_number(const struct system *system, int64_t fallback, const char *path, ...)
{
	AUTO_CLOSE int fd = OPEN_FROM_ARGUMENTS(system, O_NONBLOCK, path);
	char line[32], *end;

	if (!read_line(fd, line, sizeof(line)))
		return fallback;

	int64_t number = strtoll(line, &end, 10);
	return end == line || *end ? fallback : number;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

int system_list(const struct system *system, struct listing *out, const char *path, ...)
{
	AUTO_CLOSE int fd = OPEN_FROM_ARGUMENTS(system, O_DIRECTORY, path);
	AUTO_FREE struct dirent **entries = NULL;

	if (fd < 0)
		return fd;

	int count = scandirat(fd, ".", &entries, is_visible, versionsort);
	int result = count < 0 ? -errno : 0;
	for (int i = 0; i < count; i++) {
		const char *name = arena_text(&out->arena, entries[i]->d_name);

		if (!name || !vec_push(&out->names, name))
			result = -ENOMEM;
		free(entries[i]);
	}
	return result;
}

void listing_release(struct listing *listing)
{
	vec_release(&listing->names);
	arena_release(&listing->arena);
}
