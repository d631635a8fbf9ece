/* Where a DSO's files may be: the one that was mapped, its debug file, and their companions. */
#include <errno.h>
#include <libdeflate.h>

#include "base/text.h"
#include "object/cache/layout.h"
#include "object/elf/symbols.h"
#include "object/kernel/running.h"
#include "resolve/elf/internal.h"

#define DEBUG_ROOT "/usr/lib/debug"

const char *dso_source_root(const struct dso *dso)
{
	return dso->owner->options.symfs ?: dso->ops == &elf_dso_ops ? elf_of(dso)->root : NULL;
}

/* What follows the root in the path of its file. */
static const char *path_under_root(struct dso *dso)
{
	const char *path = elf_of(dso)->first_mapping.path, *last = strrchr(path, '/');

	return dso->owner->symfs_is_flat && last ? last : path;
}

/* What goes before the absolute paths of the recorded system. */
static const char *root_of(const struct dso *dso)
{
	return dso_source_root(dso) ?: "";
}

/* What to do about an error that is not the file's fault, or else NULL. */
static const char *cure_for(const struct error *error)
{
	if (error->kind == ERROR_NO_MEMORY || error->system_code == ENOMEM)
		return "Allow tacho more memory (ulimit -v).";
	if (error->system_code == EMFILE)
		return "Allow tacho more open files (ulimit -n).";
	return error->system_code == EACCES ? "Run as a user who may read it." : NULL;
}

static struct elf_file *open_any(struct dso *dso, const char *path)
{
	struct elf_file *file = NULL;
	AUTO(error) *error = path ? elf_file_open(path, &file) : NULL;

	if (error && cure_for(error) && access(path, F_OK) == 0)
		free(atomic_exchange(&dso->obstacle,
				     text_format("%s.\n%s", error->text, cure_for(error))));
	return file;
}

/* A file that could not be opened no longer matters once another has taken its place. */
static struct elf_file *settle_for(struct dso *dso, struct elf_file *file)
{
	if (file)
		free(atomic_exchange(&dso->obstacle, NULL));
	return file;
}

struct elf_file *open_with_build_id(struct dso *dso, char *path, const struct build_id *id)
{
	AUTO(elf_file) *file = id->size ? open_any(dso, path) : NULL;

	free(path);
	return file && build_id_equal(&elf_file_facts(file)->build_id, id) ? TAKE(file) : NULL;
}

static struct elf_file *from_cache(struct dso *dso, const struct build_id *id, const char *name)
{
	if (!id->size)
		return NULL;
	return open_with_build_id(dso, build_id_path(dso->owner->cache_root, id, name), id);
}

static struct elf_file *from_debug_folder(struct dso *dso, const char *root,
					  const struct build_id *id, const char *suffix)
{
	AUTO_FREE char *folder = text_format("%s" DEBUG_ROOT, root);

	if (!folder)
		dso->lacked_memory = true;
	return folder && id->size ? open_with_build_id(dso, build_id_path(folder, id, suffix), id)
				  : NULL;
}

static struct elf_file *from_server(struct dso *dso, enum download what, const struct build_id *id)
{
	struct debuginfod *servers = dso->owner->debuginfod;

	if (!servers || !id->size)
		return NULL;
	return open_with_build_id(dso, debuginfod_fetch(servers, what, id, dso->short_name), id);
}

static struct elf_file *debug_file_by_id(struct dso *dso, const struct build_id *id)
{
	const char *root = root_of(dso);

	return from_debug_folder(dso, root, id, ".debug")
		       ?: (*root ? from_debug_folder(dso, "", id, ".debug") : NULL)
		       ?: from_cache(dso, id, "/" CACHED_DEBUG);
}

static struct elf_file *find_vdso(struct dso *dso)
{
	AUTO(elf_file) *own = NULL;
	const struct build_id *id = &dso->build_id;

	if (dso->key.kind == DSO_VDSO)
		dso_fails(dso, running_vdso(&own));
	if (own && (id->size ? build_id_equal(&elf_file_facts(own)->build_id, id)
			     : kernel_seems_running(dso->owner)))
		return TAKE(own);

	struct elf_file *cached = from_cache(dso, id, "/" CACHED_VDSO) ?: from_cache(dso, id, "");
	if (!cached)
		dso_set_trouble(dso,
				"It belongs to another kernel, and is not in the build-id cache.\n"
				"Run \"tacho archive\" where the recording was made.");
	return cached;
}

void file_search_explain(const struct file_search *search)
{
	struct dso *dso = search->dso;
	const char *why =
		search->objection ? search->objection->text : "Its file could not be opened";

	if (dso->owner->origin.live)
		dso_set_trouble(dso,
				"%s, and the process did not lead to it either.\n"
				"It ended too soon, or it takes root to reach its files.",
				why);
	else if (search->objection && cure_for(search->objection))
		dso_set_trouble(dso, "%s.\n%s", why, cure_for(search->objection));
	else if (dso->build_id.size && !search->replaced)
		dso_set_trouble(
			dso,
			"%s.\nAdd the file with build-id %s by \"tacho buildid-cache -a FILE\", "
			"or use --symfs.",
			why, build_id_spell(&dso->build_id).text);
	else
		dso_set_trouble(
			dso,
			"%s.\nPut the recorded file under the same path in a folder, and use "
			"--symfs FOLDER; or record again.",
			why);
}

static bool offer_under(struct file_search *search, const char *root, const char *path)
{
	AUTO_FREE char *joined = text_format("%s%s", root, path);

	if (!joined)
		dso_fails(search->dso, error_no_memory());
	return joined && file_search_offer(search, joined);
}

/*
 * A debug file keeps the addresses of segments, but not their places in the file. The mapping gives
 * the place of the code, if it is exactly as long as the only segment of code.
 */
static struct elf_file *outline_from_debug_file(struct dso *dso)
{
	const struct build_id *id = &dso->build_id;
	AUTO(elf_file) *debug =
		debug_file_by_id(dso, id) ?: from_server(dso, DOWNLOAD_DEBUG_FILE, id);
	size_t count = 0, code_count = 0;
	const struct elf_segment *segments = debug ? elf_file_segments(debug, &count) : NULL;
	struct elf_segment code = { 0 };
	struct elf_file *outline = NULL;

	for (size_t i = 0; i < count; i++) {
		if (segments[i].executable) {
			code = segments[i];
			code_count++;
		}
	}

	/* Only on x86 is the page size known. Elsewhere the code must suit every size. */
	uint16_t machine = debug ? elf_file_facts(debug)->machine : EM_NONE;
	uint64_t into_page =
		code.address % (machine == EM_X86_64 || machine == EM_386 ? 4 * KIB : 64 * KIB);
	if (code_count != 1 || into_page >= 4 * KIB ||
	    align_up(into_page + code.memory_size, 4 * KIB) != elf_of(dso)->code_length)
		return NULL;
	code.offset = elf_of(dso)->code_offset + into_page;
	code.file_size = code.memory_size;
	error_free(elf_file_describe(elf_file_facts(debug), &code, 1, &outline));
	return outline;
}

void elf_dso_seek_other_file(struct dso *dso)
{
	SCOPED(file_search) search = { .dso = dso, .wanted = OTHER_FILE };

	offer_under(&search, root_of(dso), path_under_root(dso));
}

static struct elf_file *find_mapped_file(struct dso *dso)
{
	const struct dsos *dsos = dso->owner;
	const struct build_id *id = &dso->build_id;
	const char *path = path_under_root(dso);
	SCOPED(file_search) search = { .dso = dso };

	if (offer_under(&search, root_of(dso), path))
		return TAKE(search.found);

	struct elf_file *file = NULL;
	if (!search.replaced)
		file = from_cache(dso, id, "/" CACHED_ELF) ?: from_cache(dso, id, "")
							      ?: from_debug_folder(dso, root_of(dso), id, "");
	search.foreign = true;
	if (!file && !dsos->options.symfs && dsos->same_host && (id->size || dso->key.inode) &&
	    dsos->origin.made_at > machine_booted_at() &&
	    process_offer_paths(&dsos->system, &elf_of(dso)->first_mapping, file_search_offer,
				&search))
		file = TAKE(search.found);
	if (!file && !search.replaced)
		file = from_server(dso, DOWNLOAD_PROGRAM, id) ?: outline_from_debug_file(dso);
	if (!file)
		file_search_explain(&search);
	return file;
}

static void seek_file(struct dso *dso)
{
	struct elf_file *file = dso->key.kind == DSO_FILE ? find_mapped_file(dso) : find_vdso(dso);

	if (file)
		stat(elf_file_facts(file)->path, &elf_of(dso)->file_status);
	elf_of(dso)->file = settle_for(dso, file);
}

struct elf_file *elf_dso_file(struct dso *dso)
{
	struct elf_dso *elf = elf_of(dso);

	if (once_begin(&elf->file_sought)) {
		if (!dso->owner->origin.live)
			seek_file(dso);
		once_end(&elf->file_sought);
	}
	return elf->overwritten ? NULL : elf->file;
}

/* A debug link holds a file name and the CRC of that file. */
static struct elf_file *open_linked(struct dso *dso, char *path, const struct build_id *id,
				    uint32_t crc)
{
	if (id->size)
		return open_with_build_id(dso, path, id);

	AUTO(elf_file) *file = open_any(dso, path);
	free(path);
	if (!file)
		return NULL;

	struct bytes image = elf_file_facts(file)->image;
	bool matches = libdeflate_crc32(0, image.data, image.size) == crc;
	elf_file_evict(file, image);
	return matches ? TAKE(file) : NULL;
}

static bool has_debug_data(const struct elf_file *file)
{
	return elf_has_symtab(file) || elf_file_has_section(file, ".debug_info");
}

static struct elf_file *debug_file_by_link(struct dso *dso, struct elf_file *file)
{
	static const struct {
		const char *before, *after;
	} locations[] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
	struct cursor in = elf_file_cursor(file, elf_file_section(file, ".gnu_debuglink").bytes);
	const char *name = cursor_text(&in), *path = path_under_root(dso);

	cursor_skip(&in, -(strlen(name) + 1) & 3);

	uint32_t crc = cursor_u32(&in);
	int folder = (int)(text_basename(path) - path);
	for (size_t i = 0; !in.overrun && i < COUNT_OF(locations); i++) {
		AUTO(elf_file) *linked =
			open_linked(dso,
				    text_format("%s%s%.*s%s%s", root_of(dso), locations[i].before,
						folder, path, locations[i].after, name),
				    &elf_file_facts(file)->build_id, crc);

		/* The link may bear the name of the stripped file itself. */
		if (linked &&
		    elf_file_facts(linked)->image.size != elf_file_facts(file)->image.size &&
		    has_debug_data(linked))
			return TAKE(linked);
	}
	return NULL;
}

static struct elf_file *find_debug_file(struct dso *dso, struct elf_file *file)
{
	const struct build_id *id = &elf_file_facts(file)->build_id;
	struct elf_file *found = debug_file_by_id(dso, id) ?: debug_file_by_link(dso, file);

	if (found || !id->size)
		return found;

	/* The cache may hold the program as it was before stripping. */
	AUTO(elf_file) *cached = from_cache(dso, id, "/" CACHED_ELF);
	if (cached && elf_file_facts(cached)->image.size > elf_file_facts(file)->image.size &&
	    has_debug_data(cached))
		return TAKE(cached);
	return open_with_build_id(dso,
				  text_format("%s" DEBUG_ROOT "%s.debug", root_of(dso),
					      elf_of(dso)->first_mapping.path),
				  id)
		       ?: from_server(dso, DOWNLOAD_DEBUG_FILE, id);
}

struct elf_file *elf_dso_debug_file(struct dso *dso)
{
	struct elf_dso *elf = elf_of(dso);
	struct elf_file *file = elf_dso_file(dso);

	if (file && once_begin(&elf->debug_file_sought)) {
		elf->debug_file = settle_for(dso, find_debug_file(dso, file));
		once_end(&elf->debug_file_sought);
	}
	return file ? elf->debug_file : NULL;
}

/* A relative path starts where `file` really is. */
static char *path_beside(const struct dso *dso, const struct elf_file *file, const char *path)
{
	if (path[0] == '/')
		return text_format("%s%s", root_of(dso), path);

	AUTO_FREE char *real = realpath(elf_file_facts(file)->path, NULL);
	return real ? text_format("%.*s%s", (int)(text_basename(real) - real), real, path) : NULL;
}

static struct elf_file *open_beside_program(struct dso *dso, const char *name, const char *suffix)
{
	const char *program =
		dso->ops == &elf_dso_ops ? elf_of(dso)->first_mapping.path : dso->path;
	AUTO_FREE char *path =
		text_format("%s%.*s%s%s", root_of(dso), (int)(text_basename(program) - program),
			    program, name ?: text_basename(program), suffix);

	return open_any(dso, path);
}

static struct elf_file *open_companion(void *context, enum companion_kind kind, const char *path,
				       const struct build_id *id)
{
	struct dso *dso = context;
	const struct elf_file *holder = dso->dwarf_file;

	if (kind == COMPANION_SHARED && id->size)
		return open_with_build_id(dso, path_beside(dso, holder, path), id)
			       ?: debug_file_by_id(dso, id) ?: from_server(dso, DOWNLOAD_DEBUG_FILE, id);
	if (kind == COMPANION_PACKAGE) {
		AUTO_FREE char *package = text_format("%s.dwp", elf_file_facts(holder)->path);

		return open_beside_program(dso, NULL, ".dwp") ?: open_any(dso, package);
	}

	AUTO_FREE char *split = path_beside(dso, holder, path);
	return open_any(dso, split) ?: open_any(dso, path) ?: open_beside_program(dso, text_basename(path), "");
}

void dso_open_dwarf(struct dso *dso, struct elf_file *file)
{
	struct companion_finder finder = { open_companion, dso };

	dso->dwarf_file = file;
	if (file)
		dso_fails(dso, debug_info_new(file, &finder, &dso->dwarf));
}
