#include "object/jit/image.h"

#include <lzma.h>

#include "abi/dwarf.h"
#include "object/elf/writer.h"

enum { DWARF_VERSION = 4, MOST_SEGMENTS = 2, TEXT_SECTION = 1 };

_Static_assert(sizeof(Elf64_Ehdr) + MOST_SEGMENTS * sizeof(Elf64_Phdr) <= JIT_IMAGE_CODE_AT,
	       "the headers must fit before the code");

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

static void add_loaded(struct elf_writer *elf, const char *name, uint64_t flags, size_t alignment,
		       struct bytes contents)
{
	elf_writer_section(elf, name, SHT_PROGBITS, SHF_ALLOC | flags, alignment);
	buffer_add(elf->out, contents.data, contents.size);
}

static Elf64_Phdr segment_over(uint32_t type, uint32_t flags, size_t start, size_t end)
{
	return (Elf64_Phdr){ .p_type = type,
			     .p_flags = flags,
			     .p_offset = start,
			     .p_vaddr = start,
			     .p_paddr = start,
			     .p_filesz = end - start,
			     .p_memsz = end - start,
			     .p_align = sizeof(uint32_t) };
}

static void add_unit(struct elf_writer *elf, const struct jit_piece *piece)
{
	enum { UNIT = 1, FUNCTION = 2 };
	struct buffer *out = elf->out;

	elf_writer_section(elf, ".debug_abbrev", SHT_PROGBITS, 0, 1);
	ADD_BYTES(out, UNIT, DW_TAG_COMPILE_UNIT, true, DW_AT_LOW_PC, DW_FORM_ADDR, DW_AT_HIGH_PC,
		  DW_FORM_DATA8, DW_AT_STMT_LIST, DW_FORM_SEC_OFFSET, 0, 0);
	ADD_BYTES(out, FUNCTION, DW_TAG_SUBPROGRAM, false, DW_AT_LOW_PC, DW_FORM_ADDR,
		  DW_AT_HIGH_PC, DW_FORM_DATA8, DW_AT_NAME, DW_FORM_STRING, 0, 0, 0);
	elf_writer_section(elf, ".debug_info", SHT_PROGBITS, 0, 1);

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
}

static bool changes_file(const struct jit_piece *piece, size_t i)
{
	return !i || piece->lines[i].file != piece->lines[i - 1].file;
}

static void add_line_header(struct buffer *out, const struct jit_piece *piece)
{
	buffer_u16(out, DWARF_VERSION);

	size_t header = open_length(out);
	/*
	 * In the header's order: one byte and one operation per instruction, is_stmt, a line_base
	 * and line_range that go unused, opcode_base, the standard opcodes' lengths, no
	 * directories.
	 */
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

static void add_lines(struct elf_writer *elf, const struct jit_piece *piece)
{
	struct buffer *out = elf->out;
	struct jit_line last = { .line = 1 };
	int64_t files = 0;

	elf_writer_section(elf, ".debug_line", SHT_PROGBITS, 0, 1);

	size_t table = open_length(out);
	add_line_header(out, piece);
	ADD_BYTES(out, 0, 1 + sizeof(uint64_t), DW_LNE_SET_ADDRESS);
	buffer_u64(out, JIT_IMAGE_CODE_AT);
	for (size_t i = 0; i < piece->line_count; last = piece->lines[i++]) {
		if (changes_file(piece, i)) {
			ADD_BYTES(out, DW_LNS_SET_FILE);
			add_leb(out, ++files);
		}
		ADD_BYTES(out, DW_LNS_ADVANCE_PC);
		add_leb(out, (int64_t)(piece->lines[i].offset - last.offset));
		ADD_BYTES(out, DW_LNS_ADVANCE_LINE);
		add_leb(out, (int64_t)piece->lines[i].line - last.line);
		ADD_BYTES(out, DW_LNS_COPY);
	}
	ADD_BYTES(out, DW_LNS_ADVANCE_PC);
	add_leb(out, (int64_t)(piece->origin->code.size - last.offset));
	ADD_BYTES(out, 0, 1, DW_LNE_END_SEQUENCE);
	close_length(out, table);
}

/*
 * The id is a checksum of the file so far, with the piece's time and index: so injecting the same
 * recording again gives the same id.
 */
static struct build_id add_build_id(struct elf_writer *elf, const struct jit_piece *piece)
{
	struct buffer *out = elf->out;
	const uint64_t words[] = { lzma_crc64((const uint8_t *)out->data, out->size, 0),
				   piece->since, piece->origin->index };
	struct build_id id = { .size = BUILD_ID_MAX };

	memcpy(id.bytes, words, id.size);
	elf_writer_section(elf, ".note.gnu.build-id", SHT_NOTE, 0, 4);
	buffer_add(out,
		   &(Elf64_Nhdr){ .n_namesz = sizeof(ELF_NOTE_GNU),
				  .n_descsz = id.size,
				  .n_type = NT_GNU_BUILD_ID },
		   sizeof(Elf64_Nhdr));
	buffer_terminated_text(out, ELF_NOTE_GNU);
	buffer_add(out, id.bytes, id.size);
	return id;
}

struct error *jit_image_make(struct jit_image *image, const struct jit_piece *piece,
			     uint16_t machine)
{
	struct elf_writer elf = elf_writer_begin(&image->bytes, true, JIT_IMAGE_CODE_AT);
	const struct jit_origin *origin = piece->origin;

	add_loaded(&elf, ".text", SHF_EXECINSTR, 16, origin->code);
	if (origin->frames.size) {
		/* The runtime's tables count on following the code at the next multiple of 8. */
		add_loaded(&elf, ".eh_frame", 0, 8, origin->frames);
		add_loaded(&elf, ".eh_frame_hdr", 0, 1, origin->frame_index);
	}

	size_t end = image->bytes.size;
	const Elf64_Phdr segments[MOST_SEGMENTS] = {
		segment_over(PT_LOAD, PF_R | PF_X, JIT_IMAGE_CODE_AT, end),
		segment_over(PT_GNU_EH_FRAME, PF_R, end - origin->frame_index.size, end),
	};

	image->mapped_size = origin->frames_are_mapped ? end - JIT_IMAGE_CODE_AT : piece->size;
	elf_writer_symbol(&elf, piece->name,
			  (Elf64_Sym){ .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
				       .st_shndx = TEXT_SECTION,
				       .st_value = JIT_IMAGE_CODE_AT,
				       .st_size = piece->size });
	if (piece->line_count) {
		add_unit(&elf, piece);
		add_lines(&elf, piece);
	}
	image->build_id = add_build_id(&elf, piece);
	elf_writer_end(&elf, ET_DYN, machine, segments, origin->frames.size ? 2 : 1);
	TRY_ALLOC(!image->bytes.failed);
	return NULL;
}
