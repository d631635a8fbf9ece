#include "os/process_view.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/text.h"

int32_t process_own_pid(const struct system *system, int32_t pid)
{
	SCOPED(buffer) status = { 0 };

	if (system_read(system, &status, "/proc/%d/status", pid) != 0)
		return 0;

	const char *line = strstr(buffer_as_text(&status), "\nNStgid:");
	if (!line)
		return pid;

	const char *last = memrchr(line, '\t', strcspn(line + 1, "\n"));
	return last ? (int32_t)strtol(last, NULL, 10) : pid;
}

int64_t machine_booted_at(void)
{
	struct timespec now, up;

	clock_gettime(CLOCK_REALTIME, &now);
	clock_gettime(CLOCK_BOOTTIME, &up);
	return now.tv_sec - up.tv_sec - (now.tv_nsec < up.tv_nsec);
}

int64_t process_started_at(const struct system *system, int32_t pid)
{
	enum { FIELDS_FROM_NAME_TO_START = 20 };
	char line[1024];

	if (!system_line(system, line, sizeof(line), "/proc/%d/stat", pid))
		return 0;

	const char *at = strrchr(line, ')');
	for (int i = 0; at && i < FIELDS_FROM_NAME_TO_START; i++)
		at = strchr(at + 1, ' ');
	return at ? machine_booted_at() + strtoll(at, NULL, 10) / sysconf(_SC_CLK_TCK) : 0;
}

static bool offer(char *path, path_taker *take, void *context)
{
	bool taken = path && take(context, path);

	free(path);
	return taken;
}

/* Whether a link under /proc reads `path`, with or without " (deleted)". */
static bool leads_to(int folder, const char *link, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(folder, link, target, sizeof(target) - 1);

	target[MAX(length, 0)] = '\0';
	return text_starts(target, path) &&
	       (!target[strlen(path)] || text_equal(target + strlen(path), " (deleted)"));
}

static bool offer_descriptors(const char *process, const char *path, path_taker *take,
			      void *context)
{
	enum { MOST_DESCRIPTORS = 4096 };
	AUTO_FREE char *folder = text_format("%s/fd", process);
	DIR *descriptors = folder ? opendir(folder) : NULL;
	const struct dirent *entry;
	bool taken = false;

	if (!descriptors)
		return false;
	for (int i = 0; !taken && i < MOST_DESCRIPTORS && (entry = readdir(descriptors)); i++)
		taken = leads_to(dirfd(descriptors), entry->d_name, path) &&
			offer(text_format("%s/%s", folder, entry->d_name), take, context);
	closedir(descriptors);
	return taken;
}

static bool offer_by_thread(const struct system *system, int32_t tid,
			    const struct mapped_by *mapping, path_taker *take, void *context)
{
	AUTO_FREE char *process = text_format("%s/proc/%d", system->root, tid);
	AUTO_FREE char *program = text_format("%s/proc/%d/exe", system->root, tid);

	if (!process || !program)
		return false;
	return offer(text_format("%s/root%s", process, mapping->path), take, context) ||
	       (leads_to(AT_FDCWD, program, mapping->path) && take(context, program)) ||
	       offer(text_format("%s/map_files/%" PRIx64 "-%" PRIx64, process, mapping->start,
				 mapping->end),
		     take, context) ||
	       offer_descriptors(process, mapping->path, take, context);
}

bool process_offer_paths(const struct system *system, const struct mapped_by *mapping,
			 path_taker *take, void *context)
{
	/* A main thread that has ended shows nothing of its process. */
	return offer_by_thread(system, mapping->pid, mapping, take, context) ||
	       (mapping->tid != mapping->pid &&
		offer_by_thread(system, mapping->tid, mapping, take, context));
}

int process_folder(const struct system *system, int32_t pid, const char *folder)
{
	AUTO_CLOSE int root = system_open(system, O_PATH | O_DIRECTORY, "/proc/%d/root", pid);
	struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	if (root < 0 || text_equal(folder, "/"))
		return take_descriptor(&root);

	/* Followed as usual, a container's link would lead into our own files. */
	int fd = openat(root, folder + 1, (int)how.flags | O_NOFOLLOW);
	if (fd < 0 && errno == ENOTDIR)
		fd = (int)syscall(SYS_openat2, root, folder, &how, sizeof(how));
	return fd < 0 ? -errno : fd;
}

static bool is_file(const char *path, const struct stat *wanted)
{
	struct stat found;

	return path && !stat(path, &found) && found.st_dev == wanted->st_dev &&
	       found.st_ino == wanted->st_ino;
}

char *process_file_path(const struct system *system, int32_t pid, const char *path)
{
	AUTO_CLOSE int root = process_folder(system, pid, "/");
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	struct stat status;

	if (root < 0) {
		errno = -root;
		return NULL;
	}

	AUTO_CLOSE int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	if (fd < 0 || fstat(fd, &status))
		return NULL;

	/* An absolute link on the way would lead out of its root, so the kernel's name comes first.
	 */
	AUTO_FREE char *link = text_format("/proc/self/fd/%d", fd);
	char resolved[PATH_MAX] = "";
	const char *names[] = {
		link && readlink(link, resolved, sizeof(resolved) - 1) > 0 ? resolved : path, path
	};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_FREE char *joined =
			text_format("/proc/%d/root/%s", pid, names[i] + (*names[i] == '/'));

		if (is_file(joined, &status))
			return TAKE(joined);
	}
	errno = ELOOP;
	return NULL;
}

int process_foreign_folder(const struct system *system, int32_t pid, const char *folder)
{
	AUTO_CLOSE int fd = process_folder(system, pid, folder);
	struct stat theirs, ours;

	if (fd < 0 || fstat(fd, &theirs) != 0)
		return -1;
	if (stat(folder, &ours) == 0 && ours.st_dev == theirs.st_dev &&
	    ours.st_ino == theirs.st_ino)
		return -1;
	return take_descriptor(&fd);
}

bool process_read_memory(const struct system *system, int32_t pid, uint64_t address, void *into,
			 size_t size)
{
	AUTO_CLOSE int fd = system_open(system, 0, "/proc/%d/mem", pid);

	return fd >= 0 && pread(fd, into, size, (off_t)address) == (ssize_t)size;
}
