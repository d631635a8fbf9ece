#include "base/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/text.h"

enum { NAMES_TRIED = 100 };

struct error *new_file_open(struct new_file *file, const char *path, mode_t mode)
{
	struct stat status;
	int code = EEXIST;

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_new(ERROR_USAGE, "cannot write %s: it is not a regular file", path);
	for (int attempt = 0; attempt < NAMES_TRIED && code == EEXIST; attempt++) {
		AUTO_FREE char *draft = text_format("%s.%d-%d.part", path, getpid(), attempt);
		TRY_ALLOC(draft);

		int fd = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (fd >= 0) {
			*file = (struct new_file){ .path = path, .draft = TAKE(draft), .fd = fd };
			return NULL;
		}
		code = errno;
	}
	return error_system(code, "cannot create %s", path);
}

struct error *new_file_write(struct new_file *file, const void *bytes, size_t size)
{
	return write_all(file->fd, bytes, size, file->path);
}

struct error *new_file_commit(struct new_file *file)
{
	if (close(take_descriptor(&file->fd)) < 0 || rename(file->draft, file->path) < 0)
		return error_system(errno, "cannot write %s", file->path);
	free(TAKE(file->draft));
	return NULL;
}

void new_file_release(struct new_file *file)
{
	if (!file->draft)
		return;
	cleanup_descriptor(&file->fd);
	unlink(file->draft);
	free(TAKE(file->draft));
}

const char *temporary_folder(void)
{
	const char *folder = secure_getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

int write_bytes_at(int fd, uint64_t offset, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote = TEMP_FAILURE_RETRY(pwrite(fd, (const char *)bytes + done,
							  size - done, (off_t)(offset + done)));

		if (wrote <= 0)
			return wrote ? errno : ENOSPC;
		done += (size_t)wrote;
	}
	return 0;
}
