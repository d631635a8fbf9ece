/* An ELF file: its headers, compressed sections, symbols and PLT. Or an archive of them. */
#include "fuzz.h"

#include "object/common/inflate.h"
#include "object/elf/plt.h"
#include "object/elf/symbols.h"
#include "object/elf/zip.h"

static void look_up(const struct symtab *table)
{
	vec_for_each(entry, &table->entries)
		if (entry->size &&
		    (symtab_find(table, entry->start) != entry || strlen(entry->name) == SIZE_MAX))
			abort();
}

static void read_as_archive(struct bytes archive)
{
	SCOPED(zip_members) members = { 0 };

	error_free(zip_members_read(&members, archive));
	vec_for_each(member, &members.list)
		if (member->offset + member->size > archive.size ||
		    !zip_members_find(&members, member->offset))
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(elf_file) *file = NULL;
	SCOPED(symtab) symbols = { 0 };
	SCOPED(symtab) stubs = { 0 };
	AUTO_FREE uint8_t *mini = NULL;
	uint64_t location = 0;

	read_as_archive((struct bytes){ data, size });
	error_free(elf_file_from_memory((struct bytes){ data, size }, "input", &file));
	if (!file)
		return 0;
	for (size_t i = 0; i < MIN(elf_file_section_count(file), 64); i++)
		elf_file_section_at(file, i);
	elf_file_section(file, ".eh_frame");
	elf_file_offset_of(file, elf_file_facts(file)->entry, &location);
	elf_file_address_of(file, location, &location);
	error_free(inflate_xz(elf_file_section(file, ".gnu_debugdata").bytes, &mini, &size));
	error_free(elf_symbols_add(&symbols, file, SHT_SYMTAB, file));
	error_free(elf_symbols_add(&symbols, file, SHT_DYNSYM, file));
	error_free(symtab_finish(&symbols));
	error_free(plt_read(file, &symbols, &stubs));
	look_up(&symbols);
	look_up(&stubs);
	return 0;
}
