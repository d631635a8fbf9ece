#include "os/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <regex.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/textset.h"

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

static RETURNS_ERROR struct error *not_mounted(void)
{
	return error_explain(error_new(ERROR_NOT_FOUND, "no cgroup file system is mounted"),
			     "Mount it: mount -t cgroup2 none /sys/fs/cgroup");
}

struct error *cgroup_open(const struct system *system, const char *name, int *fd)
{
	AUTO_FREE char *hierarchy = find_hierarchy(system);

	if (!hierarchy)
		return not_mounted();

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

/* A cgroup that has gone meanwhile, or may not be read, has none. */
static MUST_USE struct error *add_children(const struct system *system, const char *hierarchy,
					   const char *parent, struct cgroup_tree *out)
{
	AUTO_CLOSE int fd = system_open(system, O_DIRECTORY, "%s%s", hierarchy, parent);
	AUTO_FREE struct dirent **entries = NULL;
	int count = fd < 0 ? 0 : scandirat(fd, ".", &entries, NULL, versionsort);
	bool stored = count >= 0 || errno != ENOMEM;

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (stored && entries[i]->d_type == DT_DIR && !text_equal(name, ".") &&
		    !text_equal(name, "..")) {
			struct cgroup_entry child = { entries[i]->d_ino,
						      arena_format(&out->arena, "%s/%s",
								   parent[1] ? parent : "", name) };

			stored = child.path && vec_push(&out->all, child);
		}
		free(entries[i]);
	}
	return stored ? NULL : error_no_memory();
}

struct error *cgroup_tree_read(const struct system *system, struct cgroup_tree *out)
{
	AUTO_FREE char *hierarchy = find_hierarchy(system);

	if (!hierarchy)
		return not_mounted();
	TRY_ALLOC(
		vec_push(&out->all, (struct cgroup_entry){ cgroup_incarnation(system, "/"), "/" }));
	for (size_t i = 0; i < out->all.count; i++)
		TRY(add_children(system, hierarchy, out->all.items[i].path, out));
	return NULL;
}

void cgroup_tree_release(struct cgroup_tree *cgroups)
{
	vec_release(&cgroups->all);
	arena_release(&cgroups->arena);
}

static MUST_USE struct error *add_matches(const struct cgroup_tree *cgroups, const char *pattern,
					  struct textset *names)
{
	bool any = false, stored = true;
	regex_t expression;
	int code = regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB);

	TRY_ALLOC(code != REG_ESPACE);
	if (code)
		return error_new(ERROR_USAGE, "'%s' is not a regular expression", pattern);
	vec_for_each(cgroup, &cgroups->all) {
		const char *name = cgroup->path + (cgroup->path[1] != '\0');

		if (regexec(&expression, name, 0, NULL, 0))
			continue;
		any = true;
		stored &= textset_add(names, name, strlen(name)) != KEY_NONE;
	}
	regfree(&expression);
	TRY_ALLOC(stored);
	return any ? NULL : error_new(ERROR_NOT_FOUND, "no cgroup matches '%s'", pattern);
}

struct error *cgroups_match(const struct system *system, const char *list, struct listing *out)
{
	SCOPED(cgroup_tree) cgroups = { 0 };
	SCOPED(textset) names = { 0 };
	char *rest = arena_text(&out->arena, list);

	TRY_ALLOC(rest);
	for (const char *item; (item = strsep(&rest, ","));) {
		if (!*item)
			return error_new(ERROR_USAGE, "a cgroup's name is empty\nThe root's is /.");
		if (!strpbrk(item, "{}[]()|*+?^$")) {
			TRY_ALLOC(textset_add(&names, item, strlen(item)) != KEY_NONE);
			continue;
		}
		if (!cgroups.all.count)
			TRY(cgroup_tree_read(system, &cgroups));
		TRY(add_matches(&cgroups, item, &names));
	}
	vec_for_each(name, &names.texts) {
		const char *copy = arena_text(&out->arena, name->text);

		TRY_ALLOC(copy && vec_push(&out->names, copy));
	}
	return NULL;
}
