#include "perfdata/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/new_file.h"
#include "base/text.h"

static MUST_USE struct error *cannot_create(int code, const char *path)
{
	return error_explain(error_system(code, "cannot create %s", path),
			     "Choose another file with -o.");
}

/* The lock is on a byte that no file reaches, since some file systems keep readers off such bytes.
 */
static struct flock writing_lock(short type)
{
	return (struct flock){ .l_type = type, .l_start = INT64_MAX - 1, .l_len = 1 };
}

/* On a file system without locks, output_file_settle still finds out what happened. */
static void set_lock(int fd, short type)
{
	struct flock lock = writing_lock(type);

	(void)fcntl(fd, F_OFD_SETLK, &lock);
}

/* -1 for anything else, which is not even opened: a FIFO's other end would notice. */
static int open_if_regular(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode)
		       ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
		       : -1;
}

static bool is_being_written(const char *path)
{
	AUTO_CLOSE int fd = open_if_regular(path);
	struct flock lock = writing_lock(F_RDLCK);

	return fd >= 0 && !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK &&
	       lock.l_start == writing_lock(F_WRLCK).l_start;
}

struct error *output_check_free(const char *path)
{
	AUTO_FREE char *old = text_format("%s.old", path);

	TRY_ALLOC(old);
	if (output_is_stdout(path) || access(path, F_OK))
		return NULL;

	const char *busy = is_being_written(path) ? path : is_being_written(old) ? old : NULL;
	return busy ? error_new(ERROR_SYSTEM,
				"another recording is still being written to %s\n"
				"Wait for it to end, or choose another file with -o.",
				busy)
		    : NULL;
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
	if (regular) {
		fchmod(fd, S_IRUSR | S_IWUSR);
		set_lock(fd, F_WRLCK);
	}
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

/* Publishing comes too late to find this out: the command has started by then. */
static MUST_USE struct error *check_can_keep(const char *path)
{
	AUTO_FREE char *old = text_format("%s.old", path);
	AUTO_FREE char *parent = parent_folder(path);
	struct stat folder;

	TRY_ALLOC(old && parent);

	int code = stat(parent, &folder) ? errno : obstacle_at(path, &folder);
	if (!code)
		code = obstacle_at(old, &folder);
	return code ? cannot_keep(code, path) : NULL;
}

/* A new file in the folder of `path`. A draft has no name, where that is possible. */
static MUST_USE struct error *create_beside(struct output_file *out, const char *path, bool draft)
{
	int fd = draft ? nameless_file_open(path, S_IRUSR | S_IWUSR) : -1;
	AUTO_FREE char *temporary = NULL;

	if (fd < 0) {
		temporary =
			text_format("%.*s.tacho-XXXXXX", (int)(text_basename(path) - path), path);
		TRY_ALLOC(temporary);
		fd = mkostemp(temporary, O_CLOEXEC);
	}
	if (fd < 0)
		return cannot_create(errno, path);
	set_lock(fd, F_WRLCK);
	*out = (struct output_file){ .fd = fd, .path = path, .nameless = !temporary };
	out->temporary = TAKE(temporary);
	return NULL;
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
	return create_beside(out, path, draft);
}

struct error *output_file_create(struct output_file *out, const char *path)
{
	return create(out, path, false);
}

struct error *output_file_create_draft(struct output_file *out, const char *path)
{
	TRY(output_check_free(path));
	return create(out, path, true);
}

struct error *output_file_create_scratch(struct output_file *out)
{
	AUTO_FREE char *beside = text_format("%s/a temporary file", temporary_folder());

	TRY_ALLOC(beside);
	TRY(create_beside(out, beside, true));
	out->other_path = strdup(out->temporary ?: descriptor_path(out->fd).text);
	out->path = out->other_path ?: "";
	TRY_ALLOC(out->other_path);
	return NULL;
}

/* Takes over `path`, which is NULL without memory. */
static MUST_USE struct error *change_path(struct output_file *file, char *path)
{
	TRY_ALLOC(path);
	file->wanted_path = file->wanted_path ?: file->path;
	free(file->other_path);
	file->path = file->other_path = path;
	return NULL;
}

/* `path` itself if it is free, or else PATH.N. Starting at the pid keeps rivals apart. */
static char *free_path_like(const char *path)
{
	char *candidate = strdup(path);
	struct stat status;

	for (int number = getpid(); candidate && !lstat(candidate, &status); number++) {
		free(candidate);
		candidate = text_format("%s.%d", path, number);
	}
	return candidate;
}

static MUST_USE struct error *take_name(struct output_file *file)
{
	int code = file->nameless			 ? nameless_file_link(file->fd, file->path)
		   : rename(file->temporary, file->path) ? errno
							 : 0;

	if (code)
		return cannot_create(code, file->path);
	file->nameless = false;
	free(TAKE(file->temporary));
	return NULL;
}

static MUST_USE struct error *push_out_former(struct output_file *file, bool on_trial)
{
	AUTO_FREE char *old = text_format("%s.old", file->path);

	TRY_ALLOC(old);
	if (access(file->path, F_OK))
		return NULL;

	AUTO_CLOSE int older = on_trial ? open_if_regular(old) : -1;
	/* Renaming over a file would make ext4 write the earlier recording out first, and wait. */
	unlink(old);
	if (rename(file->path, old))
		return errno == ENOENT ? NULL : cannot_keep(errno, file->path);
	file->on_trial = on_trial;
	file->older_fd = take_descriptor(&older);
	return NULL;
}

static MUST_USE struct error *publish(struct output_file *file, bool on_trial)
{
	file->borrowed = false;
	if (!file->temporary && !file->nameless)
		return NULL;

	AUTO(error) *busy = output_check_free(file->path);
	if (busy && busy->kind == ERROR_NO_MEMORY)
		return TAKE(busy);
	TRY(busy ? change_path(file, free_path_like(file->path)) : push_out_former(file, on_trial));
	return take_name(file);
}

struct error *output_file_publish(struct output_file *file)
{
	return publish(file, false);
}

struct error *output_file_publish_on_trial(struct output_file *file)
{
	return publish(file, true);
}

void output_file_confirm(struct output_file *file)
{
	if (file->on_trial)
		cleanup_descriptor(&file->older_fd);
	file->on_trial = false;
}

/* A file that has lost its last name cannot be given one, so this copies it. */
static MUST_USE struct error *write_again(int fd, const char *path, struct output_file *copy)
{
	struct stat status;

	if (fstat(fd, &status))
		return cannot_create(errno, path);
	TRY(create_beside(copy, path, true));
	for (off_t done = 0; done < status.st_size;) {
		ssize_t sent = TEMP_FAILURE_RETRY(
			sendfile(copy->fd, fd, &done, (size_t)(status.st_size - done)));

		if (sent <= 0)
			return error_system(sent ? errno : EIO, "cannot write %s", path);
	}
	/* Readers take the time of the last change for that of the recording. */
	futimens(copy->fd, (struct timespec[]){ status.st_atim, status.st_mtim });
	return take_name(copy);
}

/* It allocates nothing before the rename, as the job may have failed for lack of memory. */
bool output_file_withdraw(struct output_file *file)
{
	SCOPED(output_file) older = { 0 };
	char old[PATH_MAX + sizeof(".old")];

	if (!file->on_trial || !output_is_descriptor(file->path, file->fd))
		return false;
	(void)snprintf(old, sizeof(old), "%s.old", file->path);
	if (rename(old, file->path))
		return false;
	if (file->older_fd >= 0)
		error_free(write_again(file->older_fd, old, &older));
	output_file_confirm(file);
	return true;
}

static MUST_USE struct error *rescue_as(struct output_file *file, const char *wish)
{
	AUTO_FREE char *path = wish ? free_path_like(wish) : NULL;
	SCOPED(output_file) copy = { 0 };

	TRY_ALLOC(path);
	TRY(write_again(file->fd, path, &copy));
	if (dup3(copy.fd, file->fd, O_CLOEXEC) < 0)
		return cannot_create(errno, path);
	return text_equal(path, file->path) ? NULL : change_path(file, TAKE(path));
}

struct error *output_file_settle(struct output_file *file)
{
	if (file->is_stream || output_is_descriptor(file->path, file->fd))
		return NULL;

	AUTO_FREE char *moved = realpath(descriptor_path(file->fd).text, NULL);
	if (moved && output_is_descriptor(moved, file->fd))
		return change_path(file, TAKE(moved));

	AUTO(error) *beside = rescue_as(file, file->path);
	if (!beside)
		return NULL;

	/* Its folder may have gone with it. */
	AUTO_FREE char *last_resort =
		text_format("%s/%s", temporary_folder(), text_basename(file->path));
	AUTO(error) *elsewhere = rescue_as(file, last_resort);
	return elsewhere ? error_context(TAKE(beside),
					 "%s was removed while it was being written, and is lost",
					 file->path)
			 : NULL;
}

void output_file_explain(const struct output_file *file, struct notes *notes)
{
	if (file->wanted_path)
		notes_add(notes,
			  "the recording is in %s, and not in %s\n"
			  "Another program moved it, removed it or took its name meanwhile.",
			  file->path, file->wanted_path);
}

void output_file_unlock(const struct output_file *file)
{
	if (file->path && !file->is_stream)
		set_lock(file->fd, F_UNLCK);
}

void output_file_release(struct output_file *file)
{
	if (file->temporary)
		unlink(file->temporary);
	if (file->borrowed)
		(void)!ftruncate(file->fd, 0);
	if (file->path)
		close(file->fd);
	output_file_confirm(file);
	free(file->temporary);
	free(file->other_path);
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
	AUTO_FREE char *folder = parent_folder(path);
	AUTO_FREE char *other_folder = parent_folder(other);

	return !folder || !other_folder ||
	       (text_equal(text_basename(path), text_basename(other)) &&
		is_same_file(folder, other_folder));
}
