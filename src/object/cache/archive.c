#include "object/cache/archive.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/buffer.h"
#include "object/cache/layout.h"
#include "object/cache/store.h"
#include "object/common/child.h"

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

struct error *cache_archive(const char *root, const struct build_id *ids, size_t count, int fd)
{
	static const char needs[] =
		"Archiving needs the programs tar and bzip2, and room on the disk.";
	AUTO_CLOSE int names = memfd_create("names", MFD_CLOEXEC);
	int status = 0;
	const char *words[] = {
		"tar", "-c", "-j", "-f", "-", "-C", root, "--null", "-T", "-", NULL
	};

	if (names < 0)
		return error_system(errno, "cannot make the list of files");
	TRY(write_names(root, ids, count, names));

	int code = child_run(
		words,
		(struct child_streams){ .input = names, .output = fd, .errors = STDERR_FILENO },
		&status);
	if (code)
		return error_explain(error_system(code, "cannot run tar"), needs);
	if (status)
		return error_explain(error_new(ERROR_SYSTEM, "tar failed"), needs);
	return NULL;
}
