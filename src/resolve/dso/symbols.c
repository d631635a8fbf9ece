/* The symbol at an offset: from the names section, or else from the object's own tables. */
#include "object/elf/symbols.h"
#include "object/common/inflate.h"
#include "object/elf/plt.h"
#include "resolve/dso/internal.h"

/* MiniDebugInfo: an xz-compressed ELF file with the symbols that .dynsym lacks. */
static struct error *open_mini_debug_file(struct elf_file *file, struct elf_file **out)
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
static struct elf_file *file_with_all_symbols(struct object *object, struct elf_file *file)
{
	if (elf_has_local_functions(file))
		return file;

	struct elf_file *debug = object_debug_file(object);
	if (debug && elf_has_symtab(debug))
		return debug;
	object_fails(object, open_mini_debug_file(file, &object->mini_debug_file));
	return object->mini_debug_file;
}

static struct error *read_elf_symbols(struct object *object, struct elf_file *file)
{
	struct elf_file *full = file_with_all_symbols(object, file);

	object->has_symtab = full;
	if (full && full != file)
		TRY(elf_symbols_add(&object->symbols, full, SHT_SYMTAB, file));
	TRY(elf_symbols_add(&object->symbols, file, SHT_SYMTAB, file));
	TRY(elf_symbols_add(&object->symbols, file, SHT_DYNSYM, file));
	TRY(symtab_finish(&object->symbols));
	object->table = &object->symbols;
	return NULL;
}

static bool take_symbol(const struct symtab_entry *entry, uint64_t address, uint64_t offset,
			struct symbol *out)
{
	if (entry)
		*out = (struct symbol){ entry->name, offset - (address - entry->start), entry->size,
					entry->is_label };
	return entry;
}

static bool elf_symbol(struct object *object, uint64_t offset, struct symbol *out)
{
	struct elf_file *file = object_real_file(object);
	uint64_t address;

	if (!file)
		return false;
	if (once_begin(&object->symbols_read)) {
		object_fails(object, read_elf_symbols(object, file));
		object->stub_span = plt_span(file);
		once_end(&object->symbols_read);
	}
	if (!object->table || !elf_file_address_of(file, offset, &address))
		return false;
	if (take_symbol(symtab_find(object->table, address), address, offset, out))
		return true;
	if (address < object->stub_span.start || address >= object->stub_span.end)
		return false;
	if (once_begin(&object->stubs_read)) {
		object_fails(object, plt_read(file, object->table, &object->stubs));
		once_end(&object->stubs_read);
	}
	return take_symbol(symtab_find(&object->stubs, address), address, offset, out);
}

static bool kernel_symbol(struct object *object, uint64_t offset, struct symbol *out)
{
	if (once_begin(&object->symbols_read)) {
		kernel_find_table(object);
		once_end(&object->symbols_read);
	}

	uint64_t address = offset + object->shift;
	return object->table &&
	       take_symbol(symtab_find(object->table, address), address, offset, out);
}

/* What the user names on the command line goes before what the recording carries. */
static const struct stored_names *preferred_names(struct object *object)
{
	const struct name_sources *sources = &object->owner->sources;

	if (object_in_guest(object))
		return kernel_guest_symbols(object) || kernel_given_vmlinux(object)
			       ? NULL
			       : stored_names_of(object);
	if (object_in_kernel(object) &&
	    (sources->kallsyms || (sources->vmlinux && object->key.kind == OBJECT_KERNEL)))
		return NULL;
	return stored_names_of(object);
}

static bool find_symbol(struct object *object, uint64_t offset, struct symbol *out)
{
	if (object->jit)
		return jit_symbol(object, offset, out);
	if (object->key.kind == OBJECT_KSYMBOL) {
		*out = (struct symbol){ object->path, 0, object->key.size };
		return offset < out->size;
	}

	const struct stored_names *stored = preferred_names(object);
	if (stored && take_symbol(symtab_find(&stored->symbols, offset), offset, offset, out))
		return true;
	/* Otherwise debug files may have been installed since. */
	if (stored && (object->stored->flags & STORED_HAS_SYMTAB) &&
	    stored_address_at(stored, offset))
		return false;
	return object_in_kernel(object) ? kernel_symbol(object, offset, out)
					: elf_symbol(object, offset, out);
}

bool object_symbol(struct object *object, uint64_t offset, struct symbol *out)
{
	if (find_symbol(object, offset, out))
		return true;
	atomic_store_explicit(&object->missed, true, memory_order_relaxed);
	return false;
}
