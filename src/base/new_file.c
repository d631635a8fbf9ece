#include "base/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/text.h"

enum { NAMES_TRIED = 100 };

struct descriptor_path descriptor_path(int fd)
{
	struct descriptor_path path;

	(void)snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

char *parent_folder(const char *path)
{
	return text_format("%.*s.", (int)(text_basename(path) - path), path);
}

/* Not every file system can do this, and it takes /proc to give the file a name later. */
int nameless_file_open(const char *path, mode_t mode)
{
	AUTO_FREE char *folder = parent_folder(path);
	AUTO_CLOSE int fd = folder ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode) : -1;

	return fd < 0 || access(descriptor_path(fd).text, F_OK) ? -1 : take_descriptor(&fd);
}

int nameless_file_link(int fd, const char *path)
{
	return linkat(AT_FDCWD, descriptor_path(fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) ? errno
											     : 0;
}

mode_t mode_for_copy_of(const char *source)
{
	struct stat status;

	/* The copy may get another group, so what only a group may read stays private. */
	return !stat(source, &status) && status.st_mode & S_IRGRP && status.st_mode & S_IROTH
		       ? 0666
		       : 0600;
}

static void hold_interrupts(sigset_t *former)
{
	static const int interrupts[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ };
	sigset_t held;

	sigemptyset(&held);
	for (size_t i = 0; i < COUNT_OF(interrupts); i++)
		sigaddset(&held, interrupts[i]);
	pthread_sigmask(SIG_BLOCK, &held, former);
}

/* Gives the draft a name of its own, and creates it unless it is open. Returns an errno value. */
static int name_draft(struct new_file *file, mode_t mode)
{
	int code = EEXIST;

	hold_interrupts(&file->former_mask);
	for (int attempt = 0; attempt < NAMES_TRIED && code == EEXIST; attempt++) {
		AUTO_FREE char *draft = text_format("%s.%d-%d.part", file->path, getpid(), attempt);

		if (!draft) {
			code = ENOMEM;
		} else if (file->fd >= 0) {
			code = nameless_file_link(file->fd, draft);
		} else {
			file->fd = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
			code = file->fd < 0 ? errno : 0;
		}
		if (!code)
			file->draft = TAKE(draft);
	}
	if (code)
		pthread_sigmask(SIG_SETMASK, &file->former_mask, NULL);
	return code;
}

static void forget_draft(struct new_file *file)
{
	free(TAKE(file->draft));
	pthread_sigmask(SIG_SETMASK, &file->former_mask, NULL);
}

struct error *new_file_open(struct new_file *file, const char *path, mode_t mode)
{
	struct stat status;
	int code = stat(path, &status) ? errno : 0;

	if (!code && !S_ISREG(status.st_mode))
		return error_new(ERROR_USAGE, "cannot write %s: it is not a regular file", path);
	if (code != ENAMETOOLONG) {
		*file = (struct new_file){ .path = path, .fd = nameless_file_open(path, mode) };
		code = file->fd < 0 ? name_draft(file, mode) : 0;
	}
	return code ? error_system(code, "cannot create %s", path) : NULL;
}

struct error *new_file_write(struct new_file *file, const void *bytes, size_t size)
{
	return write_all(file->fd, bytes, size, file->path);
}

struct error *new_file_commit(struct new_file *file)
{
	int code = file->draft ? 0 : nameless_file_link(file->fd, file->path);

	/* Only a rename can replace a file, and it needs a name to start from. */
	if (code == EEXIST)
		code = name_draft(file, 0);
	if (!code &&
	    (close(take_descriptor(&file->fd)) || (file->draft && rename(file->draft, file->path))))
		code = errno;
	if (code)
		return error_system(code, "cannot write %s", file->path);
	if (file->draft)
		forget_draft(file);
	return NULL;
}

void new_file_release(struct new_file *file)
{
	if (!TAKE(file->path))
		return;
	cleanup_descriptor(&file->fd);
	if (file->draft) {
		unlink(file->draft);
		forget_draft(file);
	}
}

struct error *make_folders(const char *path)
{
	AUTO_FREE char *copy = text_format("%s/", path);

	TRY_ALLOC(copy);
	for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(copy, 0755) < 0 && errno != EEXIST)
			return error_system(errno, "cannot create %s", copy);
		*slash = '/';
	}
	return NULL;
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
