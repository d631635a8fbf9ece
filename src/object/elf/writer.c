#include "object/elf/writer.h"

struct elf_writer elf_writer_begin(struct buffer *out, bool is_64_bit, size_t header_room)
{
	struct elf_writer writer = { .out = out, .is_64_bit = is_64_bit, .section_count = 1 };

	out->size = 0;
	buffer_repeat(out, '\0', header_room);
	buffer_terminated_text(&writer.names, "");
	return writer;
}

static void add_word(const struct elf_writer *writer, struct buffer *out, uint64_t value)
{
	if (writer->is_64_bit)
		buffer_u64(out, value);
	else
		buffer_u32(out, (uint32_t)value);
}

/* Adds the current section's header, and pads the file for what comes next. */
static void end_section(struct elf_writer *writer, size_t alignment)
{
	const Elf64_Shdr *section = &writer->section;
	struct buffer *out = &writer->headers;

	buffer_u32(out, section->sh_name);
	buffer_u32(out, section->sh_type);
	add_word(writer, out, section->sh_flags);
	add_word(writer, out, section->sh_addr);
	add_word(writer, out, section->sh_offset);
	add_word(writer, out, section->sh_type ? writer->out->size - section->sh_offset : 0);
	buffer_u32(out, section->sh_link);
	buffer_u32(out, section->sh_info);
	add_word(writer, out, section->sh_addralign);
	add_word(writer, out, section->sh_entsize);
	buffer_repeat(writer->out, '\0', -writer->out->size % alignment);
}

void elf_writer_section(struct elf_writer *writer, const char *name, uint32_t type, uint64_t flags,
			size_t alignment)
{
	end_section(writer, alignment);
	writer->section_count++;
	writer->section = (Elf64_Shdr){ .sh_name = (uint32_t)writer->names.size,
					.sh_type = type,
					.sh_flags = flags,
					.sh_addr = flags & SHF_ALLOC ? writer->out->size : 0,
					.sh_offset = writer->out->size,
					.sh_addralign = alignment };
	buffer_terminated_text(&writer->names, name);
}

void elf_writer_symbol(struct elf_writer *writer, const char *name, Elf64_Sym symbol)
{
	const Elf32_Sym narrow = { .st_name = 1,
				   .st_value = (uint32_t)symbol.st_value,
				   .st_size = (uint32_t)symbol.st_size,
				   .st_info = symbol.st_info,
				   .st_shndx = symbol.st_shndx };
	size_t size = writer->is_64_bit ? sizeof(symbol) : sizeof(narrow);

	symbol.st_name = narrow.st_name;
	elf_writer_section(writer, ".symtab", SHT_SYMTAB, 0, 8);
	writer->section.sh_link = writer->section_count;
	/* The index of the first symbol that is not local. */
	writer->section.sh_info = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ? 2 : 1;
	writer->section.sh_entsize = size;
	buffer_repeat(writer->out, '\0', size);
	buffer_add(writer->out, writer->is_64_bit ? (const void *)&symbol : &narrow, size);
	elf_writer_section(writer, ".strtab", SHT_STRTAB, 0, 1);
	buffer_terminated_text(writer->out, "");
	buffer_terminated_text(writer->out, name);
}

void elf_writer_end(struct elf_writer *writer, uint16_t type, uint16_t machine,
		    const Elf64_Phdr *segments, uint16_t segment_count)
{
	uint16_t header_size = writer->is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	uint8_t ident[EI_NIDENT] = ELFMAG;
	struct buffer *out = writer->out;

	assert(writer->is_64_bit || !segment_count);
	elf_writer_section(writer, ".shstrtab", SHT_STRTAB, 0, 1);
	buffer_add(out, writer->names.data, writer->names.size);
	end_section(writer, 8);

	size_t headers_at = out->size;
	buffer_add(out, writer->headers.data, writer->headers.size);

	/* Goes back to fill the room at the start. */
	size_t end = out->size;
	out->size = 0;
	ident[EI_CLASS] = writer->is_64_bit ? ELFCLASS64 : ELFCLASS32;
	ident[EI_DATA] = HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB;
	ident[EI_VERSION] = EV_CURRENT;
	buffer_add(out, ident, sizeof(ident));
	buffer_u16(out, type);
	buffer_u16(out, machine);
	buffer_u32(out, EV_CURRENT);
	add_word(writer, out, 0); /* e_entry */
	add_word(writer, out, segment_count ? header_size : 0);
	add_word(writer, out, headers_at);
	buffer_u32(out, 0); /* e_flags */
	buffer_u16(out, header_size);
	buffer_u16(out, segment_count ? sizeof(*segments) : 0);
	buffer_u16(out, segment_count);
	buffer_u16(out, writer->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	buffer_u16(out, writer->section_count);
	buffer_u16(out, writer->section_count - 1); /* e_shstrndx */
	buffer_add(out, segments, segment_count * sizeof(*segments));
	out->size = end;
	out->failed |= writer->names.failed || writer->headers.failed;
	buffer_release(&writer->names);
	buffer_release(&writer->headers);
}
