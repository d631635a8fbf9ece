#include "perfdata/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

static MUST_USE struct error *cannot_create(int code, const char *path)
{
	return error_explain(error_system(code, "cannot create %s", path),
			     "Choose another file with -o.");
}

static MUST_USE struct error *use_standard_output(struct output_file *out)
{
	if (isatty(STDOUT_FILENO))
		return error_explain(error_new(ERROR_USAGE, "a recording cannot go to a terminal"),
				     "Send it into a pipe, or name a file with -o.");

	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (fd < 0)
		return error_system(errno, "cannot write to standard output");
	*out = (struct output_file){ .fd = fd, .path = "standard output", .is_stream = true };
	return NULL;
}

/* A device, a FIFO, or what was made ready for us: an empty file, or a link to a missing one. */
static MUST_USE struct error *use_existing(struct output_file *out, const char *path, bool regular)
{
	int fd = open(path, (regular ? O_RDWR | O_CREAT : O_WRONLY) | O_CLOEXEC | O_NOCTTY,
		      S_IRUSR | S_IWUSR);

	if (fd < 0)
		return cannot_create(errno, path);
	if (regular)
		fchmod(fd, S_IRUSR | S_IWUSR);
	*out = (struct output_file){
		.fd = fd, .path = path, .is_stream = !regular, .borrowed = regular
	};
	return NULL;
}

static MUST_USE struct error *cannot_keep(int code, const char *path)
{
	return error_explain(error_system(code, "cannot keep %s as %s.old", path, path),
			     "Move it away, or choose another file with -o.");
}

/* Why the file could not be renamed or replaced, or 0. Folders such as /tmp guard others' files. */
static int obstacle_at(const char *path, const struct stat *folder)
{
	struct stat status;
	uid_t user = geteuid();

	if (lstat(path, &status))
		return errno == ENOENT ? 0 : errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	if ((folder->st_mode & S_ISVTX) && user && user != status.st_uid && user != folder->st_uid)
		return EPERM;
	return 0;
}

/* NULL without memory. */
static char *folder_of(const char *path)
{
	return text_format("%.*s.", (int)(text_basename(path) - path), path);
}

/* Publishing comes too late to find this out: the command has started by then. */
static MUST_USE struct error *check_can_keep(const char *path)
{
	AUTO_FREE char *old = text_format("%s.old", path);
	AUTO_FREE char *parent = folder_of(path);
	struct stat folder;

	TRY_ALLOC(old && parent);

	int code = stat(parent, &folder) ? errno : obstacle_at(path, &folder);
	if (!code)
		code = obstacle_at(old, &folder);
	return code ? cannot_keep(code, path) : NULL;
}

static char *descriptor_path(int fd)
{
	return text_format("/proc/self/fd/%d", fd);
}

/* Not every file system can do this, and it takes /proc to give the file a name later. */
static bool create_nameless(struct output_file *out, const char *path)
{
	AUTO_FREE char *folder = folder_of(path);
	AUTO_CLOSE int fd =
		folder ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
	AUTO_FREE char *handle = descriptor_path(fd);

	if (fd < 0 || !handle || access(handle, F_OK))
		return false;
	*out = (struct output_file){ .fd = take_descriptor(&fd), .path = path, .nameless = true };
	return true;
}

static MUST_USE struct error *create(struct output_file *out, const char *path, bool draft)
{
	struct stat status;

	if (output_is_stdout(path))
		return use_standard_output(out);
	if (stat(path, &status)) {
		if (errno != ENOENT || !*path)
			return cannot_create(errno, path);
		if (!lstat(path, &status))
			return use_existing(out, path, true);
	} else if (!S_ISREG(status.st_mode) || !status.st_size) {
		return use_existing(out, path, S_ISREG(status.st_mode));
	} else {
		TRY(check_can_keep(path));
	}
	if (draft && create_nameless(out, path))
		return NULL;

	AUTO_FREE char *temporary =
		text_format("%.*s.tacho-XXXXXX", (int)(text_basename(path) - path), path);
	TRY_ALLOC(temporary);

	int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return cannot_create(errno, path);
	*out = (struct output_file){ .fd = fd, .path = path, .temporary = TAKE(temporary) };
	return NULL;
}

struct error *output_file_create(struct output_file *out, const char *path)
{
	return create(out, path, false);
}

struct error *output_file_create_draft(struct output_file *out, const char *path)
{
	return create(out, path, true);
}

struct error *output_file_publish(struct output_file *file)
{
	file->borrowed = false;
	if (!file->temporary && !file->nameless)
		return NULL;

	AUTO_FREE char *old = text_format("%s.old", file->path);
	AUTO_FREE char *handle = descriptor_path(file->fd);
	TRY_ALLOC(old && handle);
	/* Renaming over a file would make ext4 write the earlier recording out first, and wait. */
	if (!access(file->path, F_OK))
		unlink(old);
	if (rename(file->path, old) && errno != ENOENT)
		return cannot_keep(errno, file->path);
	if (file->nameless ? linkat(AT_FDCWD, handle, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW)
			   : rename(file->temporary, file->path))
		return cannot_create(errno, file->path);
	file->nameless = false;
	free(TAKE(file->temporary));
	return NULL;
}

void output_file_release(struct output_file *file)
{
	if (file->temporary)
		unlink(file->temporary);
	if (file->borrowed)
		(void)!ftruncate(file->fd, 0);
	if (file->path)
		close(file->fd);
	free(file->temporary);
	*file = (struct output_file){ 0 };
}

bool output_may_wait(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

bool descriptor_is_pipe(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISFIFO(status.st_mode);
}

bool output_is_descriptor(const char *path, int fd)
{
	struct stat named, ours;

	return !stat(path, &named) && !S_ISCHR(named.st_mode) && !fstat(fd, &ours) &&
	       named.st_dev == ours.st_dev && named.st_ino == ours.st_ino;
}

bool output_is_stdout(const char *path)
{
	return text_equal(path, "-") || output_is_descriptor(path, STDOUT_FILENO);
}

static bool is_same_file(const char *input, const char *path)
{
	struct stat a, b;

	return (text_equal(input, "-") ? fstat(STDIN_FILENO, &a) : stat(input, &a)) == 0 &&
	       stat(path, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool output_would_displace(const char *path, const char *input)
{
	char old[PATH_MAX + sizeof(".old")];

	(void)snprintf(old, sizeof(old), "%s.old", path);
	return is_same_file(input, path) || (!access(path, F_OK) && is_same_file(input, old));
}

bool output_is_also(const char *path, const char *other)
{
	AUTO_FREE char *folder = folder_of(path);
	AUTO_FREE char *other_folder = folder_of(other);

	return !folder || !other_folder ||
	       (text_equal(text_basename(path), text_basename(other)) &&
		is_same_file(folder, other_folder));
}
