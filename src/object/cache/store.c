#include "object/cache/store.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/new_file.h"
#include "base/text.h"
#include "object/cache/layout.h"

/* From ROOT/.build-id/XX back to the root. */
static const char to_root[] = "../../";

/* Paths come from recordings, and links from archives: neither may lead out of the cache. */
static bool stays_inside(const char *path)
{
	return path[0] && !text_starts(path, "../") && !strstr(path, "/../") &&
	       !text_ends(path, "/..") && !text_equal(path, "..");
}

static int open_folder(int parent, const char *name)
{
	return openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/*
 * Opens the folder that holds `path`, which starts with `root`, and makes what is missing if asked
 * to. Below the root no link is followed: one there gives ENOTDIR. Returns 0 or an errno value.
 */
static int open_folder_above(const char *root, const char *path, bool make, int *out)
{
	AUTO_FREE char *copy = strdup(path + strlen(root));
	AUTO_CLOSE int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0 || !copy)
		return folder < 0 ? errno : ENOMEM;
	for (char *rest = copy, *name; (name = strsep(&rest, "/")) && rest;) {
		if (!*name)
			continue;
		if (make && mkdirat(folder, name, 0755) < 0 && errno != EEXIST)
			return errno;

		int next = open_folder(folder, name);
		if (next < 0)
			return errno;
		close(folder);
		folder = next;
	}
	*out = take_descriptor(&folder);
	return 0;
}

static MUST_USE struct error *make_folders_above(const char *root, const char *path, int *folder)
{
	TRY(make_folders(root));

	int code = open_folder_above(root, path, true, folder);
	if (code == ENOTDIR)
		return error_explain(
			error_system(code, "cannot create %s", path),
			"A file or a link is in the way. No link in the cache is followed.");
	return code ? error_system(code, "cannot create %s", path) : NULL;
}

struct error *cache_make_folders(const char *root, const char *path)
{
	AUTO_CLOSE int folder = -1;

	return make_folders_above(root, path, &folder);
}

/* Whether every user can pass through the folders that lead to it. */
static bool is_reachable_by_all(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	struct stat status;

	for (char *slash; real && (slash = strrchr(real, '/')) != real;) {
		*slash = '\0';
		if (stat(real, &status) || !(status.st_mode & S_IXGRP) ||
		    !(status.st_mode & S_IXOTH))
			return false;
	}
	return real;
}

static mode_t mode_of_copy(const struct cache_item *item)
{
	const char *source = item->source ?: item->path;
	struct stat status;

	if (text_equal(item->file, CACHED_VDSO))
		return 0644;
	/* The kernel's addresses are secret, and a container's file is not the one at its path. */
	if (source[0] != '/' || stat(source, &status) ||
	    (size_t)status.st_size != item->contents.size)
		return 0600;

	bool is_public = mode_for_copy_of(source) & S_IROTH && is_reachable_by_all(source);
	return (status.st_mode | 0600) & (is_public ? 0755 : 0700);
}

static MUST_USE struct error *store(const char *root, const char *path,
				    const struct cache_item *item)
{
	SCOPED(new_file) file = { 0 };
	AUTO_CLOSE int folder = -1;

	TRY(make_folders_above(root, path, &folder));
	TRY(new_file_open(&file, path, mode_of_copy(item)));

	struct error *error = new_file_write(&file, item->contents.data, item->contents.size);
	if (error && error->system_code == EFAULT)
		return error_explain(error, "%s shrank while it was being copied.",
				     item->source ?: item->path);
	TRY(error);
	return new_file_commit(&file);
}

/* The original may have become private since. perf's hard link to it has the same mode anyway. */
static void narrow_mode(const char *root, const char *path, const struct cache_item *item)
{
	AUTO_CLOSE int folder = -1;
	struct stat status;

	if (mode_of_copy(item) & S_IROTH || open_folder_above(root, path, false, &folder))
		return;

	AUTO_CLOSE int fd =
		openat(folder, item->file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (!fstat(fd, &status) && status.st_nlink == 1 && status.st_mode & 077)
		(void)fchmod(fd, status.st_mode & 0700);
}

static MUST_USE struct error *link_folder(const char *root, const char *folder,
					  const struct build_id *id)
{
	AUTO_FREE char *link = build_id_path(root, id, "");
	AUTO_FREE char *target = text_format("%s%s", to_root, folder);
	AUTO_CLOSE int parent = -1;

	TRY_ALLOC(link && target);
	TRY(make_folders_above(root, link, &parent));
	unlinkat(parent, text_basename(link), 0);
	if (symlinkat(target, parent, text_basename(link)) < 0 && errno != EEXIST)
		return error_system(errno, "cannot create %s", link);
	return NULL;
}

char *cache_folder_of(const char *root, const struct build_id *id)
{
	AUTO_FREE char *link = build_id_path(root, id, "");
	char target[PATH_MAX] = "";

	if (!link || readlink(link, target, sizeof(target) - 1) < 0 || access(link, F_OK) < 0 ||
	    !text_starts(target, to_root))
		return NULL;

	const char *folder = target + strlen(to_root);
	folder += strspn(folder, "/");
	return strchr(folder, '/') && stays_inside(folder) ? strdup(folder) : NULL;
}

struct error *cache_add(const char *root, const struct cache_item *item, bool replace)
{
	AUTO_FREE char *kept = cache_folder_of(root, &item->id);
	AUTO_FREE char *fresh = build_cache_folder("", item->path, &item->id);

	TRY_ALLOC(fresh);
	if (!item->id.size || !stays_inside(item->path))
		return error_new(ERROR_UNSUPPORTED, "%s cannot be kept in the build-id cache",
				 item->path);

	AUTO_FREE char *path = text_format("%s/%s/%s", root, kept ? kept : fresh + 1, item->file);
	TRY_ALLOC(path);
	if (replace || access(path, F_OK) < 0)
		TRY(store(root, path, item));
	else if (!kept || text_equal(kept, fresh + 1))
		narrow_mode(root, path, item);
	return kept ? NULL : link_folder(root, fresh + 1, &item->id);
}

/* Removes an object's folder, or the file or link at `path`. What lies behind a link stays. */
static MUST_USE struct error *remove_entry(const char *root, const char *path)
{
	/* perf keeps a list of probe points too. */
	static const char *const files[] = { CACHED_ELF, CACHED_DEBUG, CACHED_KALLSYMS, CACHED_VDSO,
					     "probes" };
	AUTO_CLOSE int parent = -1;
	int code = open_folder_above(root, path, false, &parent);
	AUTO_CLOSE int folder = code ? -1 : open_folder(parent, text_basename(path));

	for (size_t i = 0; folder >= 0 && i < COUNT_OF(files); i++)
		if (unlinkat(folder, files[i], 0) < 0 && errno != ENOENT)
			return error_system(errno, "cannot remove %s/%s", path, files[i]);
	if (!code && unlinkat(parent, text_basename(path), folder < 0 ? 0 : AT_REMOVEDIR) < 0)
		code = errno;
	if (code && code != ENOENT && code != ENOTDIR && code != ENOTEMPTY)
		return error_system(code, "cannot remove %s", path);
	return NULL;
}

struct error *cache_remove(const char *root, const struct build_id *id)
{
	AUTO_FREE char *folder = cache_folder_of(root, id);
	AUTO_FREE char *link = build_id_path(root, id, "");

	TRY_ALLOC(link);
	if (!folder)
		return error_new(ERROR_NOT_FOUND, "build-id %s is not in %s",
				 build_id_spell(id).text, root);

	AUTO_FREE char *path = text_format("%s/%s", root, folder);
	TRY_ALLOC(path);
	TRY(remove_entry(root, path));
	return remove_entry(root, link);
}

/* `link` is "XX/REST". */
static bool id_of_link(const char *link, struct build_id *id)
{
	while (isxdigit((unsigned char)link[0]) && isxdigit((unsigned char)link[1]) &&
	       id->size < BUILD_ID_MAX) {
		id->bytes[id->size++] = (uint8_t)strtoul((char[]){ link[0], link[1], 0 }, NULL, 16);
		link += id->size == 1 ? 3 : 2;
	}
	return !*link && id->size;
}

static MUST_USE struct error *list_link(const char *root, const char *link,
					struct cache_listing *out)
{
	struct cache_entry entry = { 0 };

	if (!id_of_link(strrchr(link, '/') - 2, &entry.id))
		return NULL;

	AUTO_FREE char *folder = cache_folder_of(root, &entry.id);
	if (!folder)
		return NULL;
	entry.path = arena_format(&out->arena, "%s%.*s", folder[0] == '[' ? "" : "/",
				  (int)(strrchr(folder, '/') - folder), folder);
	TRY_ALLOC(entry.path && vec_push(&out->entries, entry));
	return NULL;
}

struct error *cache_list(const char *root, struct cache_listing *out)
{
	SCOPED(buffer) pattern = { 0 };
	CLEANUP(globfree) glob_t links = { 0 };

	for (const char *at = root; *at; at++)
		buffer_printf(&pattern, "%s%c", strchr("\\*?[", *at) ? "\\" : "", *at);
	buffer_text(&pattern, "/.build-id/[0-9a-f][0-9a-f]/*");
	TRY_ALLOC(!pattern.failed);
	if (access(root, X_OK) < 0 && errno != ENOENT)
		return error_system(errno, "cannot read %s", root);
	// NOLINTNEXTLINE(concurrency-mt-unsafe): only tilde expansion is, and it is off
	TRY_ALLOC(glob(buffer_as_text(&pattern), 0, NULL, &links) != GLOB_NOSPACE);
	for (size_t i = 0; i < links.gl_pathc; i++)
		TRY(list_link(root, links.gl_pathv[i], out));
	return NULL;
}

void cache_listing_release(struct cache_listing *listing)
{
	vec_release(&listing->entries);
	arena_release(&listing->arena);
}
