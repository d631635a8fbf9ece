#include "object/jit/image.h"

#include <elf.h>
#include <lzma.h>

/* The little of DWARF 4 that one function and its lines need. */
enum {
	DWARF_VERSION = 4,
	TAG_COMPILE_UNIT = 0x11,
	TAG_SUBPROGRAM = 0x2e,
	AT_NAME = 0x03,
	AT_STMT_LIST = 0x10,
	AT_LOW_PC = 0x11,
	AT_HIGH_PC = 0x12,
	FORM_ADDR = 0x01,
	FORM_DATA8 = 0x07,
	FORM_STRING = 0x08,
	FORM_SEC_OFFSET = 0x17,
	LINE_COPY = 1,
	LINE_ADVANCE_PC = 2,
	LINE_ADVANCE_LINE = 3,
	LINE_SET_FILE = 4,
	LINE_EXTENDED_END = 1,
	LINE_EXTENDED_SET_ADDRESS = 2,
};

enum { MOST_SECTIONS = 12, MOST_SEGMENTS = 3, TEXT_SECTION = 1 };

struct image_builder {
	struct buffer *out, names;
	Elf64_Shdr sections[MOST_SECTIONS];
	Elf64_Phdr segments[MOST_SEGMENTS];
	uint16_t section_count, segment_count;
};

static void image_builder_release(struct image_builder *builder)
{
	buffer_release(&builder->names);
}

#define ADD_BYTES(out, ...) \
	buffer_add(out, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

/* Signed LEB128. A number that is not negative reads the same as unsigned. */
static void add_leb(struct buffer *out, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		buffer_char(out, (char)((value & 0x7f) | 0x80));
	buffer_char(out, (char)(value & 0x7f));
}

static size_t open_length(struct buffer *out)
{
	buffer_u32(out, 0);
	return out->size;
}

static void close_length(struct buffer *out, size_t start)
{
	uint32_t length = (uint32_t)(out->size - start);

	if (!out->failed)
		memcpy(out->data + start - sizeof(length), &length, sizeof(length));
}

static void align(struct buffer *out, size_t alignment)
{
	buffer_repeat(out, '\0', align_up(out->size, alignment) - out->size);
}

/* The section holds what is added to the file until the next close_section. */
static Elf64_Shdr *open_section(struct image_builder *builder, const char *name, uint32_t type,
				uint64_t flags, size_t alignment)
{
	Elf64_Shdr *section = &builder->sections[builder->section_count++];

	align(builder->out, alignment);
	*section = (Elf64_Shdr){ .sh_name = (uint32_t)builder->names.size,
				 .sh_type = type,
				 .sh_flags = flags,
				 .sh_addr = flags & SHF_ALLOC ? builder->out->size : 0,
				 .sh_offset = builder->out->size,
				 .sh_addralign = alignment };
	buffer_terminated_text(&builder->names, name);
	return section;
}

static void close_section(struct image_builder *builder)
{
	Elf64_Shdr *section = &builder->sections[builder->section_count - 1];

	section->sh_size = builder->out->size - section->sh_offset;
}

static void add_section(struct image_builder *builder, const char *name, uint64_t flags,
			size_t alignment, struct bytes contents)
{
	open_section(builder, name, SHT_PROGBITS, flags, alignment);
	buffer_add(builder->out, contents.data, contents.size);
	close_section(builder);
}

/* From `start` to the present end of the file. */
static void add_segment(struct image_builder *builder, uint32_t type, uint32_t flags, size_t start)
{
	size_t size = builder->out->size - start;

	builder->segments[builder->segment_count++] = (Elf64_Phdr){ .p_type = type,
								    .p_flags = flags,
								    .p_offset = start,
								    .p_vaddr = start,
								    .p_paddr = start,
								    .p_filesz = size,
								    .p_memsz = size,
								    .p_align = sizeof(uint32_t) };
}

/* The runtime's tables count on following the code at the next multiple of 8. */
static void add_code(struct image_builder *builder, const struct jit_piece *piece)
{
	const struct jit_origin *origin = piece->origin;

	add_section(builder, ".text", SHF_ALLOC | SHF_EXECINSTR, 16, origin->code);
	if (origin->frames.size) {
		add_section(builder, ".eh_frame", SHF_ALLOC, 8, origin->frames);
		add_section(builder, ".eh_frame_hdr", SHF_ALLOC, 1, origin->frame_index);
	}
	add_segment(builder, PT_LOAD, PF_R | PF_X, JIT_IMAGE_CODE_AT);
	if (origin->frames.size)
		add_segment(builder, PT_GNU_EH_FRAME, PF_R,
			    builder->out->size - origin->frame_index.size);
}

static void add_symbols(struct image_builder *builder, const struct jit_piece *piece)
{
	const Elf64_Sym symbols[] = {
		{ 0 },
		{ 1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, TEXT_SECTION, JIT_IMAGE_CODE_AT,
		  piece->size },
	};
	Elf64_Shdr *table = open_section(builder, ".symtab", SHT_SYMTAB, 0, 8);

	table->sh_link = builder->section_count;
	table->sh_info = 1; /* the first that is not local */
	table->sh_entsize = sizeof(*symbols);
	buffer_add(builder->out, symbols, sizeof(symbols));
	close_section(builder);
	open_section(builder, ".strtab", SHT_STRTAB, 0, 1);
	buffer_terminated_text(builder->out, "");
	buffer_terminated_text(builder->out, piece->name);
	close_section(builder);
}

static void add_unit(struct image_builder *builder, const struct jit_piece *piece)
{
	enum { UNIT = 1, FUNCTION = 2 };
	struct buffer *out = builder->out;

	open_section(builder, ".debug_abbrev", SHT_PROGBITS, 0, 1);
	ADD_BYTES(out, UNIT, TAG_COMPILE_UNIT, true, AT_LOW_PC, FORM_ADDR, AT_HIGH_PC, FORM_DATA8,
		  AT_STMT_LIST, FORM_SEC_OFFSET, 0, 0);
	ADD_BYTES(out, FUNCTION, TAG_SUBPROGRAM, false, AT_LOW_PC, FORM_ADDR, AT_HIGH_PC,
		  FORM_DATA8, AT_NAME, FORM_STRING, 0, 0, 0);
	close_section(builder);
	open_section(builder, ".debug_info", SHT_PROGBITS, 0, 1);

	size_t unit = open_length(out);
	buffer_u16(out, DWARF_VERSION);
	buffer_u32(out, 0); /* where the abbreviations are */
	ADD_BYTES(out, sizeof(uint64_t), UNIT);
	buffer_u64(out, JIT_IMAGE_CODE_AT);
	buffer_u64(out, piece->size);
	buffer_u32(out, 0); /* where the lines are */
	ADD_BYTES(out, FUNCTION);
	buffer_u64(out, JIT_IMAGE_CODE_AT);
	buffer_u64(out, piece->size);
	buffer_terminated_text(out, piece->name);
	ADD_BYTES(out, 0);
	close_length(out, unit);
	close_section(builder);
}

static bool changes_file(const struct jit_piece *piece, size_t i)
{
	return !i || piece->lines[i].file != piece->lines[i - 1].file;
}

static void add_line_header(struct buffer *out, const struct jit_piece *piece)
{
	buffer_u16(out, DWARF_VERSION);

	size_t header = open_length(out);
	/* Byte steps, statements by default, no special opcodes, the standard ones, no folders. */
	ADD_BYTES(out, 1, 1, true, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0);
	for (size_t i = 0; i < piece->line_count; i++) {
		if (!changes_file(piece, i))
			continue;
		buffer_terminated_text(out, piece->lines[i].file[0] ? piece->lines[i].file : "??");
		ADD_BYTES(out, 0, 0, 0); /* folder, time, size */
	}
	ADD_BYTES(out, 0);
	close_length(out, header);
}

static void add_lines(struct image_builder *builder, const struct jit_piece *piece)
{
	struct buffer *out = builder->out;
	struct jit_line last = { .line = 1 };
	int64_t files = 0;

	open_section(builder, ".debug_line", SHT_PROGBITS, 0, 1);

	size_t table = open_length(out);
	add_line_header(out, piece);
	ADD_BYTES(out, 0, 1 + sizeof(uint64_t), LINE_EXTENDED_SET_ADDRESS);
	buffer_u64(out, JIT_IMAGE_CODE_AT);
	for (size_t i = 0; i < piece->line_count; last = piece->lines[i++]) {
		if (changes_file(piece, i)) {
			ADD_BYTES(out, LINE_SET_FILE);
			add_leb(out, ++files);
		}
		ADD_BYTES(out, LINE_ADVANCE_PC);
		add_leb(out, (int64_t)(piece->lines[i].offset - last.offset));
		ADD_BYTES(out, LINE_ADVANCE_LINE);
		add_leb(out, (int64_t)piece->lines[i].line - last.line);
		ADD_BYTES(out, LINE_COPY);
	}
	ADD_BYTES(out, LINE_ADVANCE_PC);
	add_leb(out, (int64_t)(piece->origin->code.size - last.offset));
	ADD_BYTES(out, 0, 1, LINE_EXTENDED_END);
	close_length(out, table);
	close_section(builder);
}

/* A checksum of all that came before, and the moment: a second injection gives the same id. */
static struct build_id add_build_id(struct image_builder *builder, const struct jit_piece *piece)
{
	struct buffer *out = builder->out;
	const uint64_t words[] = { lzma_crc64((const uint8_t *)out->data, out->size, 0),
				   piece->since, piece->origin->index };
	struct build_id id = { .size = BUILD_ID_MAX };

	memcpy(id.bytes, words, id.size);
	open_section(builder, ".note.gnu.build-id", SHT_NOTE, 0, 4);
	buffer_add(out,
		   &(Elf64_Nhdr){ .n_namesz = sizeof(ELF_NOTE_GNU),
				  .n_descsz = id.size,
				  .n_type = NT_GNU_BUILD_ID },
		   sizeof(Elf64_Nhdr));
	buffer_terminated_text(out, ELF_NOTE_GNU);
	buffer_add(out, id.bytes, id.size);
	close_section(builder);
	return id;
}

static void add_headers(struct image_builder *builder, uint16_t machine)
{
	struct buffer *out = builder->out;

	open_section(builder, ".shstrtab", SHT_STRTAB, 0, 1);
	buffer_add(out, builder->names.data, builder->names.size);
	close_section(builder);
	align(out, 8);

	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = machine,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_shoff = out->size,
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = builder->segment_count,
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = builder->section_count,
		.e_shstrndx = (uint16_t)(builder->section_count - 1),
	};
	buffer_add(out, builder->sections, builder->section_count * sizeof(Elf64_Shdr));
	if (out->failed)
		return;
	_Static_assert(sizeof(header) + sizeof(builder->segments) <= JIT_IMAGE_CODE_AT, "no room");
	memcpy(out->data, &header, sizeof(header));
	memcpy(out->data + sizeof(header), builder->segments, sizeof(builder->segments));
}

struct error *jit_image_make(struct jit_image *image, const struct jit_piece *piece,
			     uint16_t machine)
{
	SCOPED(image_builder) builder = { .out = &image->bytes, .section_count = 1 };
	const struct jit_origin *origin = piece->origin;

	image->bytes.size = 0;
	buffer_repeat(&image->bytes, '\0', JIT_IMAGE_CODE_AT);
	buffer_terminated_text(&builder.names, "");
	add_code(&builder, piece);
	image->mapped_size =
		origin->frames_are_mapped ? image->bytes.size - JIT_IMAGE_CODE_AT : piece->size;
	add_symbols(&builder, piece);
	if (piece->line_count) {
		add_unit(&builder, piece);
		add_lines(&builder, piece);
	}
	image->build_id = add_build_id(&builder, piece);
	add_headers(&builder, machine);
	TRY_ALLOC(!image->bytes.failed && !builder.names.failed);
	return NULL;
}

void jit_image_release(struct jit_image *image)
{
	buffer_release(&image->bytes);
}
