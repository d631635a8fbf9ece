#include "object/elf/code_image.h"

#include <elf.h>

enum { NAMES_SECTION = 1, SYMBOLS_SECTION, FIRST_RUN_SECTION };

struct image {
	struct buffer *out;
	struct buffer names, headers, contents;
	bool is_64_bit;
};

static void image_release(struct image *image)
{
	buffer_release(&image->names);
	buffer_release(&image->headers);
	buffer_release(&image->contents);
}

static void add_word(const struct image *image, struct buffer *out, uint64_t value)
{
	if (image->is_64_bit)
		buffer_u64(out, value);
	else
		buffer_u32(out, (uint32_t)value);
}

static size_t file_header_size(const struct image *image)
{
	return image->is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
}

static void add_section(struct image *image, Elf64_Shdr header, const void *bytes)
{
	struct buffer *out = &image->headers;

	buffer_u32(out, header.sh_name);
	buffer_u32(out, header.sh_type);
	add_word(image, out, header.sh_flags);
	add_word(image, out, header.sh_addr);
	add_word(image, out, bytes ? file_header_size(image) + image->contents.size : 0);
	add_word(image, out, header.sh_size);
	buffer_u32(out, header.sh_link);
	buffer_u32(out, header.sh_info);
	add_word(image, out, 0); /* alignment */
	add_word(image, out, header.sh_entsize);
	buffer_add(&image->contents, bytes, header.sh_size);
	buffer_repeat(&image->contents, '\0', -image->contents.size % sizeof(uint64_t));
}

static void add_symbols(struct image *image, uint32_t section_name, uint32_t origin_name)
{
	const Elf64_Sym wide[] = { { 0 }, { .st_name = origin_name, .st_shndx = SHN_ABS } };
	const Elf32_Sym narrow[] = { { 0 }, { .st_name = origin_name, .st_shndx = SHN_ABS } };
	size_t size = image->is_64_bit ? sizeof(wide) : sizeof(narrow);

	add_section(image,
		    (Elf64_Shdr){ .sh_name = section_name,
				  .sh_type = SHT_SYMTAB,
				  .sh_size = size,
				  .sh_link = NAMES_SECTION,
				  .sh_info = COUNT_OF(wide),
				  .sh_entsize = size / COUNT_OF(wide) },
		    image->is_64_bit ? (const void *)wide : narrow);
}

static void add_file_header(const struct image *image, uint16_t machine, size_t sections)
{
	const uint8_t identity[EI_NIDENT] = {
		ELFMAG0,
		ELFMAG1,
		ELFMAG2,
		ELFMAG3,
		image->is_64_bit ? ELFCLASS64 : ELFCLASS32,
		HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB,
		EV_CURRENT,
	};
	struct buffer *out = image->out;

	buffer_add(out, identity, sizeof(identity));
	buffer_u16(out, ET_EXEC);
	buffer_u16(out, machine);
	buffer_u32(out, EV_CURRENT);
	add_word(image, out, 0); /* entry point */
	add_word(image, out, 0); /* segments */
	add_word(image, out, file_header_size(image) + image->contents.size);
	buffer_u32(out, 0); /* flags */
	buffer_u16(out, (uint16_t)file_header_size(image));
	buffer_u32(out, 0); /* the segments' size and number */
	buffer_u16(out, (uint16_t)(image->headers.size / sections));
	buffer_u16(out, (uint16_t)sections);
	buffer_u16(out, NAMES_SECTION);
}

void code_image_write(const struct code_run *const *runs, size_t count, struct buffer *out)
{
	/* The offsets of these names follow. */
	static const char fixed_names[] = "\0.strtab\0.symtab\0" CODE_ORIGIN;
	enum { STRTAB = 1, SYMTAB = 9, ORIGIN = 17, RUN_NAME_BYTES = sizeof(CODE_SECTION) + 4 };
	SCOPED(image) image = { .out = out, .is_64_bit = runs[0]->is_64_bit };

	buffer_add(&image.names, fixed_names, sizeof(fixed_names));
	for (size_t i = 0; i < count; i++)
		buffer_printf(&image.names, CODE_SECTION "%04zu%c", i, 0);
	add_section(&image, (Elf64_Shdr){ 0 }, NULL);
	add_section(&image,
		    (Elf64_Shdr){
			    .sh_name = STRTAB, .sh_type = SHT_STRTAB, .sh_size = image.names.size },
		    image.names.data);
	add_symbols(&image, SYMTAB, ORIGIN);
	for (size_t i = 0; i < count; i++)
		add_section(&image,
			    (Elf64_Shdr){
				    .sh_name = (uint32_t)(sizeof(fixed_names) + i * RUN_NAME_BYTES),
				    .sh_type = SHT_PROGBITS,
				    .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
				    .sh_addr = runs[i]->address,
				    .sh_size = runs[i]->bytes.size },
			    runs[i]->bytes.data);
	add_file_header(&image, runs[0]->machine, FIRST_RUN_SECTION + count);
	buffer_add(out, image.contents.data, image.contents.size);
	buffer_add(out, image.headers.data, image.headers.size);
	out->failed |= image.names.failed || image.headers.failed || image.contents.failed;
}
