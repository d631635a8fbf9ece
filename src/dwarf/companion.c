#include "dwarf/companion.h"

#include "object/elf/file.h"

struct debug_file *companion_open(struct debug_family *family, enum companion_kind kind,
				  const char *path, const struct build_id *id)
{
	if (!family->finder.open)
		return NULL;
	pthread_mutex_lock(&family->lock);
	struct elf_file *elf = family->finder.open(family->finder.context, kind, path, id);
	pthread_mutex_unlock(&family->lock);
	return elf ? debug_file_new(family, elf, true, kind != COMPANION_SHARED) : NULL;
}

void companion_note_missing(struct debug_family *family, const char *path)
{
	pthread_mutex_lock(&family->lock);
	if (!family->missing_file || strcmp(path, family->missing_file) < 0) {
		free(family->missing_file);
		family->missing_file = strdup(path);
		if (!family->missing_file)
			family->no_memory = true;
	}
	pthread_mutex_unlock(&family->lock);
}

static struct cursor named_section(struct debug_file *file, const char *name)
{
	return elf_file_cursor(file->elf, elf_file_section(file->elf, name).bytes);
}

/* A path, and what the file there must have: a build-id in GNU's link, a checksum in DWARF 5's. */
struct shared_link {
	const char *path;
	struct build_id id;
	bool is_standard;
};

static struct shared_link read_link(struct debug_file *file)
{
	struct cursor in = named_section(file, ".gnu_debugaltlink");
	struct shared_link link = { .is_standard = !cursor_left(&in) };

	if (link.is_standard) {
		in = named_section(file, ".debug_sup");
		cursor_skip(&in, 3); /* a version, and whether this is the shared file */
	}
	link.path = cursor_text(&in);
	if (link.is_standard)
		in = cursor_split(&in, read_uleb(&in));
	link.id = build_id_from(in.at, cursor_left(&in));
	return link;
}

static struct debug_file *open_shared(struct debug_file *file)
{
	struct shared_link link = read_link(file);
	const struct build_id unknown = { 0 };

	if (!*link.path) {
		debug_damaged(file);
		return NULL;
	}

	AUTO(debug_file) *shared = companion_open(file->family, COMPANION_SHARED, link.path,
						  link.is_standard ? &unknown : &link.id);
	struct build_id found = unknown;
	if (shared)
		found = link.is_standard ? read_link(shared).id
					 : elf_file_facts(shared->elf)->build_id;
	if (!shared || !build_id_equal(&found, &link.id)) {
		companion_note_missing(file->family, link.path);
		return NULL;
	}
	/* Marks the search as done, so that a shared file cannot lead on to another. */
	if (once_begin(&shared->shared_sought))
		once_end(&shared->shared_sought);
	units_read(shared);
	return TAKE(shared);
}

struct debug_file *companion_shared(struct debug_file *file)
{
	if (once_begin(&file->shared_sought)) {
		file->shared = open_shared(file);
		once_end(&file->shared_sought);
	}
	return file->shared;
}
