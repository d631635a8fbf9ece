/*
 * The PLT stubs through which code calls other libraries have no symbols. Each is decoded to find
 * the GOT slot that it jumps through, and named NAME@plt after the relocation that fills that slot.
 * The names lie in the table of stubs. Any thread may fill a table of its own.
 */
#pragma once

#include "object/common/symtab.h"
#include "object/elf/file.h"

struct plt_span {
	uint64_t start, end;
};

/* No stub lies outside it. */
struct plt_span plt_span(const struct elf_file *file);
/* The section of stubs that holds the address, or NULL. */
const struct elf_section_header *plt_section_at(const struct elf_file *file, uint64_t address);
/* Fills and finishes `stubs`. `symbols` are the file's own, and name its indirect functions. */
MUST_USE struct error *plt_read(struct elf_file *file, const struct symtab *symbols,
				struct symtab *stubs);
