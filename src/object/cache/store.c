#include "object/cache/store.h"

#include <ctype.h>
#include <errno.h>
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

static MUST_USE struct error *make_folders_above(const char *path)
{
	AUTO_FREE char *copy = strdup(path);

	TRY_ALLOC(copy);
	for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(copy, 0755) < 0 && errno != EEXIST)
			return error_system(errno, "cannot create %s", copy);
		*slash = '/';
	}
	return NULL;
}

/* Kernel addresses are secret from other users. */
static MUST_USE struct error *store(const char *path, const struct cache_item *item)
{
	SCOPED(new_file) file = { 0 };

	TRY(make_folders_above(path));
	TRY(new_file_open(&file, path, text_equal(item->file, CACHED_KALLSYMS) ? 0600 : 0644));
	TRY(new_file_write(&file, item->contents.data, item->contents.size));
	return new_file_commit(&file);
}

static MUST_USE struct error *link_folder(const char *root, const char *folder,
					  const struct build_id *id)
{
	AUTO_FREE char *link = build_id_path(root, id, "");
	AUTO_FREE char *target = text_format("%s%s", to_root, folder);

	TRY_ALLOC(link && target);
	TRY(make_folders_above(link));
	unlink(link);
	if (symlink(target, link) < 0 && errno != EEXIST)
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
		TRY(store(path, item));
	return kept ? NULL : link_folder(root, fresh + 1, &item->id);
}

static MUST_USE struct error *remove_folder(const char *root, const char *folder)
{
	/* perf keeps a list of probe points too. The last is the folder itself. */
	static const char *const files[] = {
		"/" CACHED_ELF,	 "/" CACHED_DEBUG, "/" CACHED_KALLSYMS,
		"/" CACHED_VDSO, "/probes",	   "",
	};

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		AUTO_FREE char *path = text_format("%s/%s%s", root, folder, files[i]);

		TRY_ALLOC(path);
		if (remove(path) < 0 && errno != ENOENT && errno != ENOTDIR && errno != ENOTEMPTY)
			return error_system(errno, "cannot remove %s", path);
	}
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
	TRY(remove_folder(root, folder));
	return unlink(link) < 0 ? error_system(errno, "cannot remove %s", link) : NULL;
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
