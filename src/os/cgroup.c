#include "os/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

/* A version 1 hierarchy with the perf_event controller takes it away from version 2. */
static char *find_hierarchy(const struct system *system)
{
	FILE *mounts = system_stream(system, "/proc/mounts");
	char line[2 * PATH_MAX], *found = NULL;
	struct mntent mount;

	if (!mounts)
		return NULL;
	while (getmntent_r(mounts, &mount, line, sizeof(line))) {
		if ((text_equal(mount.mnt_type, "cgroup") && hasmntopt(&mount, "perf_event")) ||
		    (text_equal(mount.mnt_type, "cgroup2") && !found)) {
			free(found);
			found = strdup(mount.mnt_dir);
		}
	}
	fclose(mounts);
	return found;
}

struct error *cgroup_open(const struct system *system, const char *name, int *fd)
{
	AUTO_FREE char *hierarchy = find_hierarchy(system);

	if (!hierarchy)
		return error_explain(error_new(ERROR_NOT_FOUND, "no cgroup file system is mounted"),
				     "Mount it: mount -t cgroup2 none /sys/fs/cgroup");

	int opened = system_open(system, O_DIRECTORY, "%s/%s", hierarchy, name);
	/* The folder's whole path, as a shell completes it. */
	if (opened == -ENOENT && text_starts(name, hierarchy) &&
	    strchr("/", name[strlen(hierarchy)]))
		opened = system_open(system, O_DIRECTORY, "%s", name);
	if (opened < 0)
		return error_explain(error_system(-opened, "cannot open the cgroup '%s'", name),
				     "Name a folder below %s; /proc/PID/cgroup shows a process's.",
				     hierarchy);
	*fd = opened;
	return NULL;
}

uint64_t cgroup_incarnation(const struct system *system, const char *name)
{
	AUTO_CLOSE int fd = -1;
	AUTO(error) *error = cgroup_open(system, name, &fd);
	struct stat status;

	return error || fstat(fd, &status) ? 0 : status.st_ino;
}
