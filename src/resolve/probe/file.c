#include "resolve/probe/file.h"

#include <errno.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "resolve/elf/dso.h"

#if defined(__aarch64__)
#define TRIPLET "aarch64-linux-gnu"
#else
#define TRIPLET "x86_64-linux-gnu"
#endif
#define LIBRARY_FOLDERS \
	"/usr/local/lib:/lib/" TRIPLET ":/usr/lib/" TRIPLET ":/lib64:/usr/lib64:/lib:/usr/lib"

/* "libc.so" is a linker script, so a name alone proves nothing. */
static char *first_elf_file(const char *pattern)
{
	glob_t matches = { 0 };
	char *path = NULL;

	if (pattern && glob(pattern, 0, NULL, &matches) == 0) {
		for (size_t i = 0; !path && i < matches.gl_pathc; i++) {
			AUTO(elf_file) *file = NULL;

			error_free(elf_file_open(matches.gl_pathv[i], &file));
			path = file ? realpath(matches.gl_pathv[i], NULL) : NULL;
		}
	}
	globfree(&matches);
	return path;
}

/* `folders` has colons between them, and may be NULL. */
static char *find_in(const char *folders, const char *name, const char *suffix)
{
	char *path = NULL;

	for (const char *at = folders; !path && at && *at; at += *at == ':') {
		int length = (int)strcspn(at, ":");
		AUTO_FREE char *pattern = text_format("%.*s/%s%s", length, at, name, suffix);

		path = length ? first_elf_file(pattern) : NULL;
		at += length;
	}
	return path;
}

static char *find_library(const char *folders, const char *name)
{
	return find_in(folders, name, "") ?: find_in(folders, name, ".so*");
}

/* A link in /proc may lead to a file that has no path here, and then it must stay. */
static char *follow_links(const char *name)
{
	AUTO_FREE char *path = realpath(name, NULL);
	struct stat named, found;

	if (stat(name, &named))
		return NULL;
	if (path && !stat(path, &found) && found.st_dev == named.st_dev &&
	    found.st_ino == named.st_ino)
		return TAKE(path);
	return strdup(name);
}

char *probe_locate_library(const char *first_folders, const char *name)
{
	if (strchr(name, '/'))
		return follow_links(name);
	return find_library(first_folders, name) ?: find_library(LIBRARY_FOLDERS, name);
}

char *probe_locate_program(const char *name)
{
	return strchr(name, '/') ? follow_links(name) : find_in(getenv("PATH"), name, "");
}

static char *locate(const char *name)
{
	if (strchr(name, '/'))
		return follow_links(name);
	return find_in(".", name, "") ?: probe_locate_library(getenv("LD_LIBRARY_PATH"), name)
		?: probe_locate_program(name);
}

struct error *probe_file_open(const char *name, struct probe_file *out)
{
	return probe_file_open_under(name, NULL, out);
}

struct error *probe_file_open_under(const char *name, const char *symfs, struct probe_file *out)
{
	const struct symbol_options options = { .symfs = symfs };
	const struct recording_origin origin = { .arch = arch_of_host() };
	struct mapping mapping;

	*out = (struct probe_file){ .path = locate(name), .has_symfs = symfs };
	if (!out->path && strchr(name, '/'))
		return error_system(errno, "%s", name);
	if (!out->path)
		return error_new(
			ERROR_NOT_FOUND,
			"there is no program or library '%s'\n"
			"It was sought here, among the libraries and in $PATH. Give its path.",
			name);
	TRY(elf_file_open(out->path, &out->elf));

	const struct elf_facts *facts = elf_file_facts(out->elf);
	const struct mmap_record record = { .length = facts->image.size,
					    .build_id = facts->build_id,
					    .protection = PROT_READ | PROT_EXEC,
					    .flags = MAP_PRIVATE,
					    .mode = MODE_USER,
					    .executable = true,
					    .path = out->path };
	TRY(dsos_new(&options, &origin, &out->dsos));
	TRY(dsos_map(out->dsos, &record, 0, &mapping));
	out->dso = mapping.dso;
	return out->dso ? NULL : error_new(ERROR_UNSUPPORTED, "%s holds no code", out->path);
}

struct elf_file *probe_file_companion(const struct probe_file *file)
{
	return dso_debug_file(file->dso) ?: file->has_symfs ? dso_file(file->dso) : NULL;
}

void probe_file_release(struct probe_file *file)
{
	if (file->dsos)
		dsos_free(file->dsos);
	if (file->elf)
		elf_file_free(file->elf);
	free(file->path);
	*file = (struct probe_file){ 0 };
}

bool probe_file_code_offset(const struct probe_file *file, uint64_t address, uint64_t *offset)
{
	const struct elf_section_header *section;

	for (size_t i = 0; (section = elf_file_section_header(file->elf, i)); i++)
		if ((section->flags & SHF_EXECINSTR) && address - section->address < section->size)
			return elf_file_offset_of(file->elf, address, offset);
	return false;
}
