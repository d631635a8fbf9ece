#include "cmd/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "abi/file.h"
#include "base/text.h"

bool is_recording(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint64_t magic;

	return fd >= 0 && read(fd, &magic, sizeof(magic)) == sizeof(magic) &&
	       (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC) ||
		memcmp(&magic, FILE_MAGIC_OLD, sizeof(magic)) == 0);
}

/* Such a path may lead to a file that the shell opened to append to. -1 for any other. */
static int descriptor_named(const char *path)
{
	uint64_t number;

	if (text_equal(path, "/dev/stdout") || text_equal(path, "/dev/stderr"))
		return text_ends(path, "out") ? STDOUT_FILENO : STDERR_FILENO;
	if ((text_starts(path, "/dev/fd/") || text_starts(path, "/proc/self/fd/")) &&
	    text_to_u64(text_basename(path), &number) && number <= INT_MAX)
		return (int)number;
	return -1;
}

/* `former` is the file to replace, or NULL. A link stays, and what it leads to is replaced. */
static MUST_USE struct error *open_draft(struct destination *to, const struct stat *former)
{
	to->real_path = former ? realpath(to->name, NULL) : strdup(to->name);
	if (!to->real_path || (former && access(to->real_path, W_OK) < 0))
		return error_system(errno, "cannot write %s", to->name);
	TRY(new_file_open(&to->file, to->real_path, former ? 0600 : 0666));
	to->fd = to->file.fd;
	/* Some file systems have no modes, and the file is no worse for that. */
	if (former)
		(void)fchmod(to->fd, former->st_mode & 0777);
	return NULL;
}

struct error *destination_open(struct destination *to, const char *path)
{
	struct stat status;

	*to = (struct destination){ .name = path, .fd = descriptor_named(path) };
	if (text_equal(path, "-")) {
		*to = (struct destination){ .name = "standard output", .fd = STDOUT_FILENO };
		return NULL;
	}
	if (!*path)
		return error_new(ERROR_USAGE, "-o needs the name of a file");

	bool exists = stat(path, &status) == 0;
	if (exists && S_ISREG(status.st_mode) && is_recording(path))
		return error_new(ERROR_USAGE,
				 "%s is a recording, and is not overwritten\n"
				 "-i names the file to read, and -o the one to write.",
				 path);
	if (to->fd >= 0)
		return exists ? NULL : error_system(errno, "cannot write %s", path);
	if (exists && !S_ISREG(status.st_mode)) {
		to->fd = open(path, O_WRONLY | O_CLOEXEC);
		to->owns_fd = to->fd >= 0;
		return to->owns_fd ? NULL : error_system(errno, "cannot write %s", path);
	}
	return open_draft(to, exists ? &status : NULL);
}

struct error *destination_commit(struct destination *to)
{
	return to->file.path ? new_file_commit(&to->file) : NULL;
}

void destination_release(struct destination *to)
{
	if (to->owns_fd)
		close(to->fd);
	new_file_release(&to->file);
	free(to->real_path);
}
