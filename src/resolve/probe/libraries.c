#include "resolve/probe/libraries.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/map.h"
#include "base/text.h"
#include "os/mappings.h"
#include "resolve/probe/file.h"

struct library_search {
	struct target_files *out;
	MAP(bool) seen; /* by device and inode */
};

DEFINE_RELEASE(library_search, map, seen)

/* `path` may be NULL. */
static MUST_USE struct error *add_file(struct library_search *search, const char *name,
				       const char *path)
{
	struct arena *texts = &search->out->texts;
	struct stat status;
	bool is_new;

	if (!path || stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	TRY_ALLOC(map_add(&search->seen, MAP_KEY(status.st_dev, status.st_ino), &is_new));
	if (!is_new)
		return NULL;

	struct target_file file = { arena_text(texts, text_basename(name)),
				    arena_text(texts, path) };
	TRY_ALLOC(file.name && file.path && vec_push(&search->out->list, file));
	return NULL;
}

/* The links in /proc also reach a file that has been replaced, or is in a container. */
static MUST_USE struct error *add_mapped(struct library_search *search, const struct system *system,
					 struct thread_id thread)
{
	SCOPED(mapping_list) mappings = { 0 };

	if (mapping_list_of_thread(system, thread, &mappings))
		return NULL;
	for (struct listed_mapping mapping; mapping_list_next(&mappings, &mapping);) {
		if (!(mapping.protection & PROT_EXEC) || *mapping.path != '/')
			continue;

		AUTO_FREE char *link = text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
						   thread.tid, mapping.start, mapping.end);
		AUTO_FREE char *name = strdup(mapping.path);
		TRY_ALLOC(link && name);
		if (text_ends(name, " (deleted)"))
			*strrchr(name, ' ') = '\0';
		TRY(add_file(search, name, access(link, R_OK) ? name : link));
	}
	return NULL;
}

/* The next text that the dynamic section has under this tag, or NULL. */
static const char *next_text(struct elf_file *file, struct cursor *tags, uint64_t wanted)
{
	bool is_64_bit = elf_file_facts(file)->is_64_bit;

	for (uint64_t tag; (tag = cursor_elf_word(tags, is_64_bit)) != DT_NULL;) {
		struct cursor texts =
			elf_file_cursor(file, elf_file_section(file, ".dynstr").bytes);

		cursor_skip(&texts, cursor_elf_word(tags, is_64_bit));
		if (tag == wanted)
			return cursor_text(&texts);
	}
	return NULL;
}

static struct cursor tags_of(struct elf_file *file)
{
	return elf_file_cursor(file, elf_file_section(file, ".dynamic").bytes);
}

/* Appends the file's own list of folders, with $ORIGIN spelled out. */
static void add_folders(struct elf_file *file, uint64_t tag, struct buffer *out)
{
	const char *path = elf_file_facts(file)->path;
	struct cursor tags = tags_of(file);

	for (const char *at = next_text(file, &tags, tag); at && *at;) {
		size_t origin = text_starts(at, "$ORIGIN")     ? strlen("$ORIGIN")
				: text_starts(at, "${ORIGIN}") ? strlen("${ORIGIN}")
							       : 0;

		if (origin)
			buffer_add(out, path, (size_t)(text_basename(path) - path));
		else
			buffer_char(out, *at);
		at += origin ?: 1;
	}
	buffer_char(out, ':');
}

/* The folders are tried in the loader's order. */
static MUST_USE struct error *add_needed(struct library_search *search, const char *path)
{
	AUTO(elf_file) *file = NULL;
	SCOPED(buffer) folders = { 0 };

	error_free(elf_file_open(path, &file));
	if (!file)
		return NULL;
	add_folders(file, DT_RPATH, &folders);
	buffer_printf(&folders, "%s:", getenv("LD_LIBRARY_PATH") ?: "");
	add_folders(file, DT_RUNPATH, &folders);

	const char *first_folders = buffer_as_text(&folders);
	struct cursor tags = tags_of(file);
	TRY_ALLOC(!folders.failed);
	for (const char *name; (name = next_text(file, &tags, DT_NEEDED));) {
		if (target_files_path_of(search->out, name))
			continue;

		AUTO_FREE char *found = probe_locate_library(first_folders, name);
		TRY(add_file(search, name, found));
	}
	return NULL;
}

struct error *target_files_find(const struct system *system, const struct target *target,
				struct target_files *out)
{
	SCOPED(library_search) search = { .out = out };

	if (target->kind == TARGET_THREADS) {
		int32_t done = 0;

		/* A main thread that has ended has no mappings. */
		vec_for_each(thread, &target->threads.ids) {
			if (thread->pid != done)
				TRY(add_mapped(&search, system, *thread));
			done = out->list.count ? thread->pid : 0;
		}
		return NULL;
	}

	AUTO_FREE char *program = target->program ? probe_locate_program(target->program) : NULL;
	TRY(add_file(&search, target->program, program));
	for (size_t i = 0; i < out->list.count; i++)
		TRY(add_needed(&search, out->list.items[i].path));
	return NULL;
}

const char *target_files_path_of(const struct target_files *files, const char *name)
{
	vec_for_each(file, &files->list) {
		const char *rest = text_starts(file->name, name) ? file->name + strlen(name) : NULL;

		if (rest &&
		    (!*rest || text_starts(rest, ".so") || (*rest == '.' && strstr(name, ".so"))))
			return file->path;
	}
	return NULL;
}

void target_files_release(struct target_files *files)
{
	vec_release(&files->list);
	arena_release(&files->texts);
}
