#include "object/cache/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/new_file.h"
#include "base/scratch_folder.h"
#include "base/text.h"
#include "object/cache/layout.h"
#include "object/cache/store.h"
#include "object/common/child.h"
#include "object/common/regular_file.h"

#define BUNDLED_OBJECTS "perf.symbols.tar.bz2"

/* Each name starts with "./" and ends with a NUL, so that tar takes none for an option. */
static MUST_USE struct error *write_names(const char *root, const struct build_id *ids,
					  size_t count, int fd)
{
	SCOPED(buffer) names = { 0 };

	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *link = build_id_path(".", &ids[i], "");
		AUTO_FREE char *folder = cache_folder_of(root, &ids[i]);

		TRY_ALLOC(link && folder);
		buffer_printf(&names, "%s%c./%s%c", link, 0, folder, 0);
	}
	TRY(buffer_write(&names, fd, "the list of files"));
	return lseek(fd, 0, SEEK_SET) < 0 ? error_system(errno, "cannot read the list of files")
					  : NULL;
}

static MUST_USE struct error *run_tar(const char *const *words, int input, int output)
{
	static const char needs[] =
		"Archiving needs the programs tar and bzip2, and room on the disk.";
	int status = 0;
	int code = child_run(
		words,
		(struct child_streams){ .input = input, .output = output, .errors = STDERR_FILENO },
		&status);

	if (code)
		return error_explain(error_system(code, "cannot run tar"), needs);
	if (status)
		return error_explain(error_new(ERROR_SYSTEM, "tar failed"), needs);
	return NULL;
}

static MUST_USE struct error *pack_objects(const char *root, struct archive_contents contents,
					   int fd)
{
	AUTO_CLOSE int names = memfd_create("names", MFD_CLOEXEC);
	const char *words[] = {
		"tar", "-c", "-j", "-f", "-", "-C", root, "--null", "-T", "-", NULL
	};

	if (names < 0)
		return error_system(errno, "cannot make the list of files");
	TRY(write_names(root, contents.ids, contents.count, names));
	return run_tar(words, names, fd);
}

struct error *cache_archive(const char *root, struct archive_contents contents, int fd)
{
	SCOPED(scratch_folder) scratch = { 0 };

	if (!contents.recording)
		return pack_objects(root, contents, fd);
	TRY(scratch_folder_create(&scratch));

	const char *words[] = {
		"tar",		 "-c", "-j", "-h", "-f", "-", "-C", scratch.path, BUNDLED_RECORDING,
		BUNDLED_OBJECTS, NULL
	};
	AUTO_FREE char *recording = realpath(contents.recording, NULL);
	AUTO_CLOSE int folder = open(scratch.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int objects =
		openat(folder, BUNDLED_OBJECTS, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (!recording || objects < 0 || symlinkat(recording, folder, BUNDLED_RECORDING) < 0)
		return error_system(errno, "cannot gather the files in %s", scratch.path);
	TRY(pack_objects(root, contents, objects));
	return run_tar(words, STDIN_FILENO, fd);
}

/* `member` may be NULL for all. */
static MUST_USE struct error *extract(const char *path, const char *folder, const char *member)
{
	const char *words[] = {
		"tar", "-x",   "-j",   "-k", "--no-same-owner", "--no-same-permissions", "-f", "-",
		"-C",  folder, member, NULL
	};
	AUTO_CLOSE int fd = -1;

	TRY(regular_file_open(path, &fd));
	return run_tar(words, fd, STDERR_FILENO);
}

/* The real path of what is there, unless a link leads out of the folder; malloc'd. */
static MUST_USE struct error *find_inside(const char *folder, const char *path, char **out)
{
	AUTO_FREE char *top = realpath(folder, NULL);
	AUTO_FREE char *real = top ? realpath(path, NULL) : NULL;

	TRY_ALLOC(real || errno != ENOMEM);
	if (real && text_starts(real, top) && real[strlen(top)] == '/')
		*out = TAKE(real);
	return NULL;
}

static MUST_USE struct error *take_file(const char *root, const char *folder,
					struct cache_item item)
{
	AUTO_FREE char *suffix = text_format("/%s", item.file);
	AUTO_FREE char *path = suffix ? build_id_path(folder, &item.id, suffix) : NULL;
	AUTO_FREE char *real = NULL;
	AUTO_CLOSE int fd = -1;

	TRY_ALLOC(path);
	TRY(find_inside(folder, path, &real));
	if (!real)
		return NULL;
	TRY(regular_file_open(real, &fd));
	TRY(regular_file_map(fd, real, &item.contents));
	item.source = real;

	struct error *error = cache_add(root, &item, false);
	regular_file_unmap(item.contents);
	return error;
}

static MUST_USE struct error *take_objects(const char *root, const char *folder, size_t *count)
{
	static const char *const files[] = { CACHED_ELF, CACHED_DEBUG, CACHED_KALLSYMS,
					     CACHED_VDSO };
	SCOPED(cache_listing) listing = { 0 };

	TRY(cache_list(folder, &listing));
	vec_for_each(entry, &listing.entries) {
		for (size_t i = 0; i < COUNT_OF(files); i++)
			TRY(take_file(root, folder,
				      (struct cache_item){ .path = entry->path,
							   .id = entry->id,
							   .file = files[i] }));

		AUTO_FREE char *kept = cache_folder_of(root, &entry->id);
		*count += kept != NULL;
	}
	return NULL;
}

static int is_special(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)path, (void)place;
	return (kind != FTW_F && kind != FTW_D) ||
	       !(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode));
}

/* `recording` is where the archive's was extracted to. */
static MUST_USE struct error *check_recording(const char *archive, const char *recording)
{
	enum { OPEN_FOLDERS = 4 };
	struct stat status;

	// NOLINTNEXTLINE(concurrency-mt-unsafe): only FTW_CHDIR is
	if (nftw(recording, is_special, OPEN_FOLDERS, FTW_PHYS))
		return error_new(ERROR_DAMAGED,
				 "the " BUNDLED_RECORDING " in %s is no recording\n"
				 "It is or holds a link, a pipe or a device. Nothing was unpacked.",
				 archive);
	if (!lstat(BUNDLED_RECORDING, &status))
		return error_new(ERROR_UNSUPPORTED,
				 "%s holds a " BUNDLED_RECORDING ", and so does this folder\n"
				 "Move this one away, or unpack elsewhere.",
				 archive);
	return NULL;
}

/* Like any recording it appears whole, and only its owner can read it. */
static MUST_USE struct error *take_recording(const char *recording)
{
	SCOPED(new_file) file = { 0 };
	AUTO_CLOSE int fd = -1;
	struct bytes contents;

	TRY(new_file_open(&file, BUNDLED_RECORDING, 0600));
	TRY(regular_file_open(recording, &fd));
	TRY(regular_file_map(fd, recording, &contents));

	struct error *error = new_file_write(&file, contents.data, contents.size);
	regular_file_unmap(contents);
	return error ?: new_file_commit(&file);
}

struct error *cache_unpack(const char *root, const char *path, struct unpacked *out)
{
	SCOPED(scratch_folder) outer = { 0 };
	SCOPED(scratch_folder) inner = { 0 };
	AUTO_FREE char *objects = NULL;
	struct stat status;

	TRY(scratch_folder_create(&outer));
	TRY(extract(path, outer.path, NULL));

	AUTO_FREE char *bundled = text_format("%s/" BUNDLED_OBJECTS, outer.path);
	AUTO_FREE char *recording = text_format("%s/" BUNDLED_RECORDING, outer.path);
	TRY_ALLOC(bundled && recording);
	TRY(find_inside(outer.path, bundled, &objects));
	if (!objects)
		return take_objects(root, outer.path, &out->objects);
	out->has_recording = !lstat(recording, &status);
	if (out->has_recording)
		TRY(check_recording(path, recording));
	TRY(scratch_folder_create(&inner));
	TRY(extract(objects, inner.path, NULL));
	TRY(take_objects(root, inner.path, &out->objects));
	if (!out->has_recording)
		return NULL;
	return S_ISDIR(status.st_mode) ? extract(path, ".", BUNDLED_RECORDING)
				       : take_recording(recording);
}
