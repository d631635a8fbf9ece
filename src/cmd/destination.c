#include "cmd/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "abi/file.h"
#include "base/text.h"

static bool is_recording(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint64_t magic;

	return fd >= 0 && read(fd, &magic, sizeof(magic)) == sizeof(magic) &&
	       (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC) ||
		memcmp(&magic, FILE_MAGIC_OLD, sizeof(magic)) == 0);
}

struct error *destination_open(struct destination *to, const char *path)
{
	struct stat status;

	*to = (struct destination){ path };
	if (text_equal(path, "-")) {
		*to = (struct destination){ "standard output", STDOUT_FILENO };
		return NULL;
	}

	bool exists = stat(path, &status) == 0;
	if (exists && S_ISREG(status.st_mode) && is_recording(path))
		return error_new(ERROR_USAGE,
				 "%s is a recording, and is not overwritten\n"
				 "-i names the file to read, and -o the one to write.",
				 path);
	if (exists && !S_ISREG(status.st_mode)) {
		to->fd = open(path, O_WRONLY | O_CLOEXEC);
		to->owns_fd = to->fd >= 0;
		return to->owns_fd ? NULL : error_system(errno, "cannot write %s", path);
	}
	/* A link stays, and what it leads to is replaced. */
	to->real_path = exists ? realpath(path, NULL) : strdup(path);
	if (!to->real_path)
		return error_system(errno, "cannot write %s", path);
	TRY(new_file_open(&to->file, to->real_path, 0666));
	to->fd = to->file.fd;
	return NULL;
}

struct error *destination_commit(struct destination *to)
{
	return to->file.draft ? new_file_commit(&to->file) : NULL;
}

void destination_release(struct destination *to)
{
	if (to->owns_fd)
		close(to->fd);
	new_file_release(&to->file);
	free(to->real_path);
}
