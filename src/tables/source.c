#include "tables/source.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/linkage.h"
#include "base/text.h"

#define TABLES_FOLDER "pmu-events/arch/"

enum { LARGEST_FILE_MIB = 16, LARGEST_SOURCE_MIB = 256, DEEPEST_FOLDER = 4 };

static const char *const architectures[] = { "x86", "arm64" };

/* The ways from a folder that may be named to that of the architectures. */
static const char *const ways_down[] = { "tools/perf/" TABLES_FOLDER, "perf/" TABLES_FOLDER,
					 TABLES_FOLDER, "arch/", "" };

static bool is_wanted(const char *path)
{
	bool known = false;

	for (size_t i = 0; i < COUNT_OF(architectures); i++)
		known |= text_starts(path, architectures[i]) &&
			 path[strlen(architectures[i])] == '/';
	return known && (text_ends(path, ".json") || text_ends(path, "/mapfile.csv"));
}

/* *room is for the file's contents. */
static MUST_USE struct error *add_file(struct tables_source *source, const char *path, int64_t size,
				       char **room)
{
	if (size < 0 || (size_t)size > LARGEST_FILE_MIB * MIB)
		return error_new(ERROR_LIMIT, "%s is larger than %d MiB", path, LARGEST_FILE_MIB);
	/* Empty files have their cost too. */
	source->size += (size_t)size + strlen(path) + KIB;
	if (source->size > LARGEST_SOURCE_MIB * MIB)
		return error_new(ERROR_LIMIT, "the tables are larger than %d MiB",
				 LARGEST_SOURCE_MIB);

	struct tables_file file = { .path = arena_text(&source->arena, path),
				    .text = *room = arena_alloc(&source->arena, (size_t)size + 1),
				    .size = (size_t)size };
	TRY_ALLOC(file.path && file.text && vec_push(&source->files, file));
	return NULL;
}

static MUST_USE struct error *read_file(struct tables_source *source, const char *whole,
					const char *path, int64_t size)
{
	AUTO_CLOSE int fd = open(whole, O_RDONLY | O_CLOEXEC);
	char *room = NULL;

	if (fd < 0)
		return error_system(errno, "cannot read %s", path);
	TRY(add_file(source, path, size, &room));

	ssize_t got = read(fd, room, (size_t)size);
	return got == size ? NULL : error_system(got < 0 ? errno : EIO, "cannot read %s", path);
}

/* `top` ends with a slash. */
static MUST_USE struct error *read_folder(struct tables_source *source, const char *top,
					  const char *folder, unsigned depth)
{
	SCOPED(listing) listing = { 0 };
	int result = system_list(&system_native, &listing, "%s%s", top, folder);

	if (result < 0)
		return result == -ENOENT ? NULL : error_system(-result, "cannot read %s", folder);
	vec_for_each(name, &listing.names) {
		AUTO_FREE char *whole = text_format("%s%s/%s", top, folder, *name);
		struct stat status;

		TRY_ALLOC(whole);

		const char *path = whole + strlen(top);
		if (stat(whole, &status) < 0)
			return error_system(errno, "cannot read %s", path);
		if (S_ISDIR(status.st_mode) && depth < DEEPEST_FOLDER)
			TRY(read_folder(source, top, path, depth + 1));
		else if (S_ISREG(status.st_mode) && is_wanted(path))
			TRY(read_file(source, whole, path, status.st_size));
	}
	return NULL;
}

/* NULL if the folder holds no tables. */
static const char *way_down_from(const char *folder)
{
	for (size_t way = 0; way < COUNT_OF(ways_down); way++)
		for (size_t i = 0; i < COUNT_OF(architectures); i++)
			if (system_has(&system_native, "%s/%s%s/mapfile.csv", folder,
				       ways_down[way], architectures[i]))
				return ways_down[way];
	return NULL;
}

#define LIBARCHIVE_FUNCTIONS(X)      \
	X(read_new)                  \
	X(read_free)                 \
	X(read_support_filter_gzip)  \
	X(read_support_filter_bzip2) \
	X(read_support_filter_xz)    \
	X(read_support_filter_zstd)  \
	X(read_support_format_tar)   \
	X(read_open_filename)        \
	X(read_next_header)          \
	X(read_data)                 \
	X(error_string)              \
	X(entry_pathname)            \
	X(entry_size)                \
	X(entry_filetype)

struct tar_reader {
#define DECLARE(name) __typeof__(archive_##name) *name;
	LIBARCHIVE_FUNCTIONS(DECLARE)
#undef DECLARE
	struct archive *archive;
};

static void tar_reader_release(struct tar_reader *tar)
{
	if (tar->archive)
		tar->read_free(tar->archive);
}

static bool load_libarchive(struct tar_reader *tar)
{
	void *library = optional_library_open("libarchive.so.13");

#define FIND(name) &&(tar->name = (__typeof__(tar->name))dlsym(library, "archive_" #name))
	return library LIBARCHIVE_FUNCTIONS(FIND);
#undef FIND
}

static MUST_USE struct error *tar_failure(const struct tar_reader *tar)
{
	return error_new(ERROR_DAMAGED, "cannot read it as a tar archive: %s",
			 tar->error_string(tar->archive) ?: "it ends too soon");
}

static MUST_USE struct error *read_member(struct tables_source *source,
					  const struct tar_reader *tar,
					  struct archive_entry *member)
{
	const char *path = strstr(tar->entry_pathname(member) ?: "", TABLES_FOLDER);
	int64_t size = tar->entry_size(member);
	char *room = NULL;

	if (!path || !is_wanted(path += strlen(TABLES_FOLDER)))
		return NULL;
	if (tar->entry_filetype(member) != AE_IFREG)
		return error_new(ERROR_UNSUPPORTED,
				 "%s is a link\nUnpack the archive, and name the folder.", path);
	TRY(add_file(source, path, size, &room));
	return tar->read_data(tar->archive, room, (size_t)size) == size ? NULL : tar_failure(tar);
}

static MUST_USE struct error *read_archive(struct tables_source *source, const char *path)
{
	SCOPED(tar_reader) tar = { 0 };
	struct archive_entry *member;

	if (!load_libarchive(&tar))
		return error_new(ERROR_UNSUPPORTED,
				 "libarchive, which reads archives, could not be loaded\n%s",
				 optional_library_cure("libarchive13"));
	TRY_ALLOC(tar.archive = tar.read_new());
	tar.read_support_filter_gzip(tar.archive);
	tar.read_support_filter_bzip2(tar.archive);
	tar.read_support_filter_xz(tar.archive);
	tar.read_support_filter_zstd(tar.archive);
	tar.read_support_format_tar(tar.archive);
	if (tar.read_open_filename(tar.archive, path, 256 * KIB) != ARCHIVE_OK)
		return tar_failure(&tar);
	for (int result; (result = tar.read_next_header(tar.archive, &member)) != ARCHIVE_EOF;) {
		/* A warning is about some name's character set. */
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
			return tar_failure(&tar);
		TRY(read_member(source, &tar, member));
	}
	return NULL;
}

static bool is_archive_name(const char *name)
{
	return text_ends(name, ".tar") || strstr(name, ".tar.") || text_ends(name, ".tgz");
}

/* A folder that holds just one archive stands for that. */
static MUST_USE struct error *read_lone_archive(struct tables_source *source, const char *folder)
{
	SCOPED(listing) listing = { 0 };
	const char *found = NULL;
	size_t count = 0;

	TRY_ALLOC(system_list(&system_native, &listing, "%s", folder) != -ENOMEM);
	vec_for_each(name, &listing.names) {
		count += is_archive_name(*name);
		found = is_archive_name(*name) ? *name : found;
	}
	if (count != 1)
		return NULL;

	AUTO_FREE char *path = text_format("%s/%s", folder, found);
	TRY_ALLOC(path);
	return read_archive(source, path);
}

static MUST_USE struct error *read_tree(struct tables_source *source, const char *folder)
{
	const char *way = way_down_from(folder);

	if (!way)
		return read_lone_archive(source, folder);

	AUTO_FREE char *top = text_format("%s/%s", folder, way);
	TRY_ALLOC(top);
	for (size_t i = 0; i < COUNT_OF(architectures); i++)
		TRY(read_folder(source, top, architectures[i], 0));
	return NULL;
}

static int compare_files(const void *left, const void *right)
{
	const struct tables_file *a = left, *b = right;

	return strcmp(a->path, b->path);
}

struct error *tables_source_read(const char *path, struct tables_source *out)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return error_system(errno, "cannot read it");
	TRY(S_ISDIR(status.st_mode) ? read_tree(out, path) : read_archive(out, path));
	vec_sort(&out->files, compare_files);
	return NULL;
}

/* Where the version starts, so that "linux-source-6.12" sorts after "linux-6.1". */
static const char *version_in(const char *name)
{
	return name + strcspn(name, "0123456789");
}

struct error *tables_source_find(const struct system *system, char **out)
{
	SCOPED(listing) listing = { 0 };
	const char *best = NULL;

	TRY_ALLOC(system_list(system, &listing, "/usr/src") != -ENOMEM);
	vec_for_each(name, &listing.names) {
		AUTO_FREE char *path = text_format("%s/usr/src/%s", system->root, *name);

		TRY_ALLOC(path);
		if (text_starts(*name, "linux") &&
		    (is_archive_name(*name) || way_down_from(path)) &&
		    (!best || strverscmp(version_in(*name), version_in(best)) > 0))
			best = *name;
	}
	if (!best)
		return error_new(
			ERROR_NOT_FOUND,
			"no kernel source is installed in /usr/src\n"
			"Install one (on Debian and Ubuntu: linux-source), and run this again.\n"
			"Or name a source archive from kernel.org: the newest knows the most processors.");
	TRY_ALLOC(*out = text_format("%s/usr/src/%s", system->root, best));
	return NULL;
}

void tables_source_release(struct tables_source *source)
{
	vec_release(&source->files);
	arena_release(&source->arena);
}
