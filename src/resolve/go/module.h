/*
 * Finds a Go program's function table through the runtime's description of its module. Stripping
 * leaves both, though no symbol or section need lead to them. The result borrows the file's bytes.
 * The function keeps no state, so any thread may call it.
 */
#pragma once

#include "object/elf/file.h"
#include "resolve/go/table.h"

/* It needs only the section headers, so a stand-in for the file will do. */
static inline bool go_built(const struct elf_file *file)
{
	return elf_file_find_section(file, ".go.buildinfo");
}

/* Leaves `out` zeroed if there is no table in a known format. Fails only without memory. */
MUST_USE struct error *go_module_find_table(struct elf_file *file, struct go_table *out);
