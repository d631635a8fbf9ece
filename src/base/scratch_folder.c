#include "base/scratch_folder.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

#include "base/new_file.h"
#include "base/text.h"

struct error *scratch_folder_create(struct scratch_folder *folder)
{
	AUTO_FREE char *path = text_format("%s/tacho-XXXXXX", temporary_folder());

	TRY_ALLOC(path);
	if (!mkdtemp(path))
		return error_system(errno, "cannot create a folder in %s", temporary_folder());
	folder->path = TAKE(path);
	return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	remove(path);
	return 0;
}

void scratch_folder_release(struct scratch_folder *folder)
{
	enum { OPEN_FOLDERS = 16 };

	if (folder->path)
		// NOLINTNEXTLINE(concurrency-mt-unsafe): only FTW_CHDIR is
		nftw(folder->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	free(TAKE(folder->path));
}
