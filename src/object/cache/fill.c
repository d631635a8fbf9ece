#include "object/cache/fill.h"

#include "base/text.h"
#include "object/cache/layout.h"
#include "object/cache/store.h"
#include "object/kernel/running.h"

static bool is_build(const struct elf_file *file, const struct build_id *id)
{
	return file && build_id_equal(&elf_file_facts(file)->build_id, id);
}

static MUST_USE struct error *add_file(const char *root, struct cache_item item,
				       const struct elf_file *file, bool replace)
{
	AUTO_FREE char *debug_path = build_id_path("/usr/lib/debug", &item.id, ".debug");
	AUTO(elf_file) *debug = NULL;

	TRY_ALLOC(debug_path);
	item.contents = elf_file_facts(file)->image;
	TRY(cache_add(root, &item, replace));
	error_free(elf_file_open(debug_path, &debug));
	if (!is_build(debug, &item.id))
		return NULL;
	item.file = CACHED_DEBUG;
	item.source = debug_path;
	item.contents = elf_file_facts(debug)->image;
	return cache_add(root, &item, replace);
}

struct error *cache_fill_from_file(const char *root, const char *path, const struct elf_file *file,
				   bool replace)
{
	return add_file(root,
			(struct cache_item){ .path = path,
					     .id = elf_file_facts(file)->build_id,
					     .file = CACHED_ELF },
			file, replace);
}

static MUST_USE struct error *fill_kernel(const char *root, const struct system *system,
					  struct cache_item item)
{
	struct build_id running = running_build_id(system, NULL);
	SCOPED(buffer) symbols = { 0 };

	if (!build_id_equal(&running, &item.id))
		return error_new(ERROR_NOT_FOUND, "another kernel is running");

	int code = system_read(system, &symbols, "/proc/kallsyms");
	if (code < 0)
		return error_system(-code, "cannot read /proc/kallsyms");

	const char *text = buffer_as_text(&symbols), *start = strstr(text, " T _stext\n");
	if (!start || (start - text >= 8 && text_starts(start - 8, "00000000")))
		return error_new(ERROR_UNSUPPORTED,
				 "the kernel hides its addresses from this user");
	item.contents = (struct bytes){ (const uint8_t *)text, symbols.size };
	return cache_add(root, &item, false);
}

struct error *cache_fill(const char *root, const struct system *system, const char *path,
			 const struct build_id *id)
{
	struct cache_item item = { .path = path, .id = *id, .file = CACHED_ELF };
	AUTO(elf_file) *file = NULL;

	if (text_starts(path, "[kernel.kallsyms]"))
		return fill_kernel(root, system,
				   (struct cache_item){ .path = "[kernel.kallsyms]",
							.id = *id,
							.file = CACHED_KALLSYMS });
	if (text_equal(path, "[vdso]")) {
		item.file = CACHED_VDSO;
		TRY(running_vdso(&file));
	} else if (path[0] == '/') {
		TRY(elf_file_open(path, &file));
	} else {
		return error_new(ERROR_NOT_FOUND, "the recording does not say where its file is");
	}
	if (!is_build(file, id))
		return error_new(ERROR_NOT_FOUND, "this machine has another build of it");
	return add_file(root, item, file, false);
}
