/* The symbol at an offset: from the names section, or else from the DSO's own tables. */
#include "object/elf/symbols.h"
#include "object/common/inflate.h"
#include "object/elf/plt.h"
#include "resolve/dso/internal.h"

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

	struct elf_file *debug = dso_debug_file(dso);
	if (debug && elf_has_symtab(debug))
		return debug;
	dso_fails(dso, open_mini_debug_file(file, &dso->mini_debug_file));
	return dso->mini_debug_file;
}

static MUST_USE struct error *read_elf_symbols(struct dso *dso, struct elf_file *file)
{
	struct elf_file *full = file_with_all_symbols(dso, file);

	dso->has_symtab = full;
	if (full && full != file)
		TRY(elf_symbols_add(&dso->symbols, full, SHT_SYMTAB, file));
	TRY(elf_symbols_add(&dso->symbols, file, SHT_SYMTAB, file));
	TRY(elf_symbols_add(&dso->symbols, file, SHT_DYNSYM, file));
	TRY(symtab_finish(&dso->symbols));
	dso->table = &dso->symbols;
	return NULL;
}

static bool take_symbol(const struct symtab_entry *entry, uint64_t address, uint64_t offset,
			struct symbol *out)
{
	if (entry)
		*out = (struct symbol){ .name = entry->name,
					.start = offset - (address - entry->start),
					.size = entry->size,
					.is_label = entry->is_label };
	return entry;
}

static bool elf_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	struct elf_file *file = dso_real_file(dso);
	uint64_t address;

	if (!file)
		return false;
	if (once_begin(&dso->symbols_read)) {
		dso_fails(dso, read_elf_symbols(dso, file));
		dso->stub_span = plt_span(file);
		once_end(&dso->symbols_read);
	}
	if (!dso->table || !elf_file_address_of(file, offset, &address))
		return false;
	if (take_symbol(symtab_find(dso->table, address), address, offset, out))
		return true;
	if (address < dso->stub_span.start || address >= dso->stub_span.end)
		return false;
	if (once_begin(&dso->stubs_read)) {
		dso_fails(dso, plt_read(file, dso->table, &dso->stubs));
		once_end(&dso->stubs_read);
	}
	return take_symbol(symtab_find(&dso->stubs, address), address, offset, out);
}

static bool kernel_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	if (once_begin(&dso->symbols_read)) {
		kernel_find_table(dso);
		once_end(&dso->symbols_read);
	}

	uint64_t address = offset + dso->shift;
	return dso->table && take_symbol(symtab_find(dso->table, address), address, offset, out);
}

/* What the user names on the command line goes before what the recording carries. */
static const struct stored_names *preferred_names(struct dso *dso)
{
	const struct symbol_sources *sources = &dso->owner->sources;

	if (dso_in_guest(dso))
		return kernel_guest_symbols(dso) || kernel_given_vmlinux(dso)
			       ? NULL
			       : stored_names_of(dso);
	if (dso_in_kernel(dso) &&
	    (sources->kallsyms || (sources->vmlinux && dso->key.kind == DSO_KERNEL)))
		return NULL;
	return stored_names_of(dso);
}

static bool find_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	if (dso->jit)
		return jit_symbol(dso, offset, out);
	if (dso->key.kind == DSO_KSYMBOL) {
		*out = (struct symbol){ .name = dso->path, .start = 0, .size = dso->key.size };
		return offset < out->size;
	}

	const struct stored_names *stored = preferred_names(dso);
	if (stored && take_symbol(symtab_find(&stored->symbols, offset), offset, offset, out))
		return true;
	/* Otherwise debug files may have been installed since. */
	if (stored && (dso->stored->flags & STORED_HAS_SYMTAB) && stored_address_at(stored, offset))
		return false;
	return dso_in_kernel(dso) ? kernel_symbol(dso, offset, out) : elf_symbol(dso, offset, out);
}

bool dso_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	if (find_symbol(dso, offset, out))
		return true;
	atomic_store_explicit(&dso->missed, true, memory_order_relaxed);
	return false;
}
