/*
 * The symbols of an ELF file, of its debug file and of its PLT; and why some are missing or in
 * doubt.
 */
#include "object/elf/symbols.h"
#include "object/common/inflate.h"
#include "resolve/elf/internal.h"
#include "resolve/stored/entry.h"

#define STRIPPED_SHARE_THAT_MATTERS 0.05

/* MiniDebugInfo: an xz-compressed ELF file with the symbols that .dynsym lacks. */
static MUST_USE struct error *open_mini_debug_file(struct elf_file *file, struct elf_file **out)
{
	struct bytes packed = elf_file_section(file, ".gnu_debugdata").bytes;
	uint8_t *image;
	size_t size;

	if (!packed.size)
		return NULL;
	TRY(inflate_xz(packed, &image, &size));
	return elf_file_adopt(image, size, ".gnu_debugdata", out);
}

/* The file that has the symbols which stripping removes, or NULL. */
static struct elf_file *file_with_all_symbols(struct dso *dso, struct elf_file *file)
{
	if (elf_has_local_functions(file))
		return file;

	struct elf_file *debug = elf_dso_debug_file(dso);
	if (debug && elf_has_symtab(debug))
		return debug;
	dso_fails(dso, open_mini_debug_file(file, &elf_of(dso)->mini_debug_file));
	return elf_of(dso)->mini_debug_file;
}

static MUST_USE struct error *read_elf_symbols(struct dso *dso, struct elf_file *file)
{
	struct elf_dso *elf = elf_of(dso);
	struct elf_file *full = file_with_all_symbols(dso, file);

	elf->has_symtab = full;
	if (full && full != file)
		TRY(elf_symbols_add(&elf->symbols, full, SHT_SYMTAB, file));
	TRY(elf_symbols_add(&elf->symbols, file, SHT_SYMTAB, file));
	TRY(elf_symbols_add(&elf->symbols, file, SHT_DYNSYM, file));
	return symtab_finish(&elf->symbols);
}

bool elf_dso_symbol_in_files(struct dso *dso, uint64_t offset, struct symbol *out)
{
	struct elf_dso *elf = elf_of(dso);
	struct elf_file *file = elf_dso_file(dso);
	uint64_t address;

	if (!file)
		return false;
	if (once_begin(&elf->symbols_read)) {
		elf->has_symbols = !dso_fails(dso, read_elf_symbols(dso, file));
		elf->stub_span = plt_span(file);
		once_end(&elf->symbols_read);
	}
	if (!elf->has_symbols || !elf_file_address_of(file, offset, &address))
		return false;
	if (symbol_in_table(&elf->symbols, address, offset, out) ||
	    elf_dso_go_symbol(dso, address, offset, out))
		return true;
	if (address < elf->stub_span.start || address >= elf->stub_span.end)
		return false;
	if (once_begin(&elf->stubs_read)) {
		dso_fails(dso, plt_read(file, &elf->symbols, &elf->stubs));
		once_end(&elf->stubs_read);
	}
	return symbol_in_table(&elf->stubs, address, offset, out);
}

const char *elf_dso_explain(const struct dso *dso)
{
	const struct elf_dso *elf = elf_of(dso);
	bool whole_table = elf->has_symbols ? elf->has_symtab : stored_has(dso, STORED_HAS_SYMTAB);
	bool matters =
		dso->key.kind == DSO_FILE && dso->unnamed_share >= STRIPPED_SHARE_THAT_MATTERS;

	if (!whole_table && !elf->file && !stored_has(dso, STORED_HAD_FILE))
		return stored_trouble(dso) ?: dso->trouble;
	if (!matters || (!whole_table && dso->obstacle))
		return NULL;
	if (whole_table)
		return "Its symbol table leaves this code out.\n"
		       "Link it without -x, strip nothing from it or its parts, and give assembly routines a type and a size.";
	return "The file is stripped.\n"
	       "Install its debug symbols or set DEBUGINFOD_URLS; the recording need not be made again.";
}

static void doubt_moved_code(const struct dsos *dsos, struct notes *notes)
{
	vec_for_each(dso, &dsos->all)
		if ((*dso)->ops == &elf_dso_ops && elf_of(*dso)->assumed_moved) {
			notes_add(
				notes,
				"huge pages in place of the code of %s were taken for a copy of it\n"
				"If the library was unloaded instead, their names are wrong.",
				(*dso)->path);
			return;
		}
}

void elf_dsos_add_doubts(const struct dsos *dsos, struct notes *notes)
{
	const struct dso *first = NULL;
	size_t count = 0;

	doubt_moved_code(dsos, notes);
	vec_for_each(dso, &dsos->all)
		if ((*dso)->ops == &elf_dso_ops && elf_of(*dso)->unproven &&
		    elf_of(*dso)->has_symbols && !count++)
			first = *dso;
	if (first)
		notes_add(
			notes,
			"names may be wrong in %s%s\n"
			"The process mapped another copy, as in a container, and perf may have listed the host's build-id.\n"
			"Record with tacho, or with perf record --buildid-mmap.",
			first->path, count > 1 ? " and other files" : "");
}
