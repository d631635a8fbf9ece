/*
 * Writes a small ELF file of either class, in this machine's byte order. A section holds what the
 * caller adds to `out` between starting it and starting the next. The buffer stays the caller's,
 * and shows any lack of memory at the end. A writer belongs to one thread.
 */
#pragma once

#include <elf.h>

#include "base/buffer.h"

struct elf_writer {
	struct buffer *out;
	bool is_64_bit;
	uint16_t section_count; /* the current one included */
	Elf64_Shdr section; /* the current one, which the caller may amend */
	struct buffer names, headers;
};

/* Replaces what `out` held with `header_room` zeros, for the ELF header and any program headers. */
struct elf_writer elf_writer_begin(struct buffer *out, bool is_64_bit, size_t header_room);
/* With SHF_ALLOC, its address is its offset in the file. */
void elf_writer_section(struct elf_writer *writer, const char *name, uint32_t type, uint64_t flags,
			size_t alignment);
/* Adds a .symtab and a .strtab that hold this one symbol. */
void elf_writer_symbol(struct elf_writer *writer, const char *name, Elf64_Sym symbol);
/* Adds the headers, and frees the writer's memory. `segments` need ELFCLASS64. */
void elf_writer_end(struct elf_writer *writer, uint16_t type, uint16_t machine,
		    const Elf64_Phdr *segments, uint16_t segment_count);
