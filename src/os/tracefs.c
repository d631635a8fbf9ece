#include "os/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>

#include "base/text.h"

#define USUAL_FOLDER "/sys/kernel/tracing"

struct tracefs_search {
	const struct system *system;
	char *found;
	char *locked; /* the first folder that would not let us in */
	bool no_memory;
};

static void tracefs_search_release(struct tracefs_search *search)
{
	free(search->found);
	free(search->locked);
}

static void try_folder(struct tracefs_search *search, const char *folder, const char *below)
{
	if (search->found)
		return;

	AUTO_CLOSE int fd = system_open(search->system, O_DIRECTORY, "%s%s/events", folder, below);
	char **slot = fd >= 0 ? &search->found : &search->locked;
	if ((fd >= 0 || fd == -EACCES || fd == -EPERM) && !*slot) {
		*slot = text_format("%s%s", folder, below);
		search->no_memory |= !*slot;
	}
}

static void try_mounts(struct tracefs_search *search)
{
	FILE *mounts = system_stream(search->system, "/proc/mounts");
	struct mntent mount;
	char line[8192];

	if (!mounts)
		return;
	while (getmntent_r(mounts, &mount, line, sizeof(line))) {
		if (text_equal(mount.mnt_type, "tracefs"))
			try_folder(search, mount.mnt_dir, "");
		else if (text_equal(mount.mnt_type, "debugfs"))
			try_folder(search, mount.mnt_dir, "/tracing");
	}
	(void)fclose(mounts);
}

struct error *tracefs_unreadable(const char *folder, int code)
{
	struct error *error = error_system(code, "cannot read the tracepoints in %s", folder);

	if (code != EACCES && code != EPERM)
		return error;
	return error_explain(error,
			     "Only root may read them. Use sudo, or let your group in: "
			     "sudo mount -o remount,mode=750,gid=$(id -g) %s",
			     folder);
}

static void try_private_mount(struct tracefs_search *search, struct tracefs *out)
{
	AUTO_CLOSE int mount = search->system->mount_tracefs(search->system);
	char folder[64];

	if (mount < 0)
		return;
	(void)snprintf(folder, sizeof(folder), "/proc/thread-self/fd/%d", mount);
	try_folder(search, folder, "");
	if (search->found)
		*out = (struct tracefs){ .is_private = true, .mount = take_descriptor(&mount) };
}

struct error *tracefs_find(const struct system *system, struct tracefs *out)
{
	SCOPED(tracefs_search) search = { .system = system };

	try_folder(&search, system->tracefs ? system->tracefs : USUAL_FOLDER, "");
	if (system->tracefs)
		try_folder(&search, system->tracefs, "/tracing");
	else if (!search.found)
		try_mounts(&search);
	if (!system->tracefs && !search.found)
		try_private_mount(&search, out);

	TRY_ALLOC(!search.no_memory);
	if (search.found) {
		out->folder = TAKE(search.found);
		return NULL;
	}
	if (search.locked)
		return tracefs_unreadable(search.locked, EACCES);
	if (system->tracefs)
		return error_explain(
			error_new(ERROR_NOT_FOUND, "%s holds no tracepoints", system->tracefs),
			"--tracefs takes the folder where tracefs or debugfs is mounted.");
	return error_explain(
		error_new(ERROR_NOT_FOUND, "tracefs is not mounted, so there are no tracepoints"),
		"Run tacho as root, or mount it with: sudo mount -t tracefs nodev " USUAL_FOLDER);
}

void tracefs_release(struct tracefs *tracefs)
{
	if (tracefs->is_private)
		close(tracefs->mount);
	free(tracefs->folder);
	*tracefs = (struct tracefs){ 0 };
}
