#include "perfdata/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

static struct error *cannot_create(int code, const char *path)
{
	return error_explain(error_system(code, "cannot create %s", path),
			     "Choose another file with -o.");
}

static struct error *use_standard_output(struct output_file *out)
{
	if (isatty(STDOUT_FILENO))
		return error_explain(error_new(ERROR_USAGE, "a recording cannot go to a terminal"),
				     "Send it into a pipe, or name a file with -o.");

	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (fd < 0)
		return error_system(errno, "cannot write to standard output");
	*out = (struct output_file){ fd, "standard output", true };
	return NULL;
}

/* A device, a FIFO, or an empty file that was made ready for us. */
static struct error *use_existing(struct output_file *out, const char *path, bool regular)
{
	int fd = open(path, (regular ? O_RDWR : O_WRONLY) | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return cannot_create(errno, path);
	if (regular)
		fchmod(fd, S_IRUSR | S_IWUSR);
	*out = (struct output_file){ fd, path, !regular };
	return NULL;
}

struct error *output_file_create(struct output_file *out, const char *path)
{
	struct stat status;

	if (output_is_stdout(path))
		return use_standard_output(out);
	if (stat(path, &status)) {
		if (errno != ENOENT || !*path)
			return cannot_create(errno, path);
	} else if (!S_ISREG(status.st_mode) || !status.st_size) {
		return use_existing(out, path, S_ISREG(status.st_mode));
	}

	AUTO_FREE char *temporary =
		text_format("%.*s.tacho-XXXXXX", (int)(text_basename(path) - path), path);
	TRY_ALLOC(temporary);

	int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return cannot_create(errno, path);
	*out = (struct output_file){ fd, path, false, TAKE(temporary) };
	return NULL;
}

struct error *output_file_publish(struct output_file *file)
{
	if (!file->temporary)
		return NULL;

	AUTO_FREE char *old = text_format("%s.old", file->path);
	TRY_ALLOC(old);
	/* Renaming over a file would make ext4 write the earlier recording out first, and wait. */
	if (!access(file->path, F_OK))
		unlink(old);
	if (rename(file->path, old) && errno != ENOENT)
		return error_explain(error_system(errno, "cannot keep %s as %s", file->path, old),
				     "Move it away, or choose another file with -o.");
	if (rename(file->temporary, file->path))
		return cannot_create(errno, file->path);
	free(TAKE(file->temporary));
	return NULL;
}

void output_file_release(struct output_file *file)
{
	if (file->temporary)
		unlink(file->temporary);
	if (file->path)
		close(file->fd);
	free(file->temporary);
	*file = (struct output_file){ 0 };
}

bool output_is_stdout(const char *path)
{
	struct stat named, ours;

	return text_equal(path, "-") ||
	       (!stat(path, &named) && !S_ISCHR(named.st_mode) && !fstat(STDOUT_FILENO, &ours) &&
		named.st_dev == ours.st_dev && named.st_ino == ours.st_ino);
}
