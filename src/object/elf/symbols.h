/*
 * The symbols of ELF files, at their link addresses. Names point into the file, which so outlives
 * the table. Any thread may read symbols, into a table of its own.
 */
#pragma once

#include "object/common/symtab.h"
#include "object/elf/file.h"

/*
 * Adds the symbols of `file`'s .symtab or .dynsym, as `type` says. `code` is the file as it was
 * loaded, which `file` may only describe.
 */
MUST_USE struct error *elf_symbols_add(struct symtab *table, struct elf_file *file, uint32_t type,
				       struct elf_file *code);
bool elf_has_symtab(const struct elf_file *file);
/* False for a .symtab of global symbols only, such as "strip -x" leaves. */
bool elf_has_local_functions(struct elf_file *file);
/* The value of a symbol in .symtab, or 0. Slow. */
uint64_t elf_symbol_value(struct elf_file *file, const char *name);

/* A section of symbols, with their names. */
struct elf_symbols {
	struct cursor entries;
	struct bytes names;
	size_t count;
	bool is_64_bit;
};

struct elf_symbol {
	const char *name; /* NULL if it has none */
	uint64_t value, size;
	uint8_t type, binding;
	uint16_t section;
};

struct elf_symbols elf_symbols_at(struct elf_file *file, size_t section);
struct elf_symbol elf_symbols_get(const struct elf_symbols *symbols, size_t index);
