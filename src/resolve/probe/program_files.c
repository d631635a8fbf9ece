#include "resolve/probe/program_files.h"

static void probe_file_free(struct probe_file *file)
{
	probe_file_release(file);
	free(file);
}

DEFINE_AUTO(probe_file)

struct error *program_files_open(struct program_files *files, const char *name,
				 const struct probe_file **out)
{
	const char *path = target_files_path_of(&files->known, name) ?: name;
	uint32_t number = textset_add(&files->paths, path, strlen(path));

	TRY_ALLOC(number != KEY_NONE && (number < files->opened.count || vec_add(&files->opened)));
	if (!files->opened.items[number]) {
		AUTO(probe_file) *file = calloc(1, sizeof(*file));

		TRY_ALLOC(file);
		TRY(probe_file_open(path, file));
		files->opened.items[number] = TAKE(file);
	}
	*out = files->opened.items[number];
	return NULL;
}

void program_files_release(struct program_files *files)
{
	vec_for_each(file, &files->opened)
		cleanup_probe_file(file);
	vec_release(&files->opened);
	textset_release(&files->paths);
	target_files_release(&files->known);
}
