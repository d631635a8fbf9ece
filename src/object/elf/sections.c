/* Finds an ELF file's sections, and inflates them. */
#include "base/text.h"
#include "object/common/inflate.h"
#include "object/elf/internal.h"

enum { COMPRESSION_ZLIB = 1, COMPRESSION_ZSTD = 2 };

size_t elf_file_section_count(const struct elf_file *file)
{
	return file->section_count;
}

const struct elf_section_header *elf_file_section_header(const struct elf_file *file, size_t index)
{
	return index < file->section_count ? &file->sections[index].header : NULL;
}

static bool has_gnu_compression(const char *name)
{
	return text_starts(name, ".zdebug_");
}

/* Unwinding looks for sections often, and the letter after the dot rules out most. */
static bool start_alike(const char *a, const char *b)
{
	return a[0] == b[0] && (!a[0] || a[1] == b[1]);
}

size_t elf_file_find_section(const struct elf_file *file, const char *name)
{
	bool is_debug = text_starts(name, ".debug_");

	for (size_t i = 1; i < file->section_count; i++) {
		const char *own = file->sections[i].header.name;

		if ((start_alike(own, name) && text_equal(own, name)) ||
		    (is_debug && has_gnu_compression(own) && text_equal(own + 2, name + 1)))
			return i;
	}
	return 0;
}

static MUST_USE struct error *inflate_section(const struct elf_file *file,
					      struct elf_section_slot *section)
{
	struct bytes stored = stored_bytes(file, &section->header);
	struct cursor in = elf_file_cursor(file, stored);
	bool wide = file->facts.is_64_bit;
	uint32_t method = COMPRESSION_ZLIB;
	uint64_t size;
	uint8_t *plain;

	if (section->header.flags & SHF_COMPRESSED) {
		method = cursor_u32(&in);
		cursor_skip(&in, wide ? 4 : 0);
		size = cursor_elf_word(&in, wide);
		cursor_elf_word(&in, wide); /* alignment */
	} else {
		cursor_skip(&in, strlen("ZLIB"));
		in.swapped = !HOST_IS_BIG_ENDIAN;
		size = cursor_u64(&in);
	}
	if (method != COMPRESSION_ZLIB && method != COMPRESSION_ZSTD)
		return error_new(ERROR_UNSUPPORTED, "unknown compression method %u", method);
	TRY(inflate_exactly(method == COMPRESSION_ZLIB ? PACKING_ZLIB : PACKING_ZSTD,
			    cursor_rest(&in), size, &plain));
	section->inflated = (struct bytes){ plain, size };
	elf_file_evict(file, stored);
	return NULL;
}

struct elf_section elf_file_section_at(struct elf_file *file, size_t index)
{
	if (index >= file->section_count)
		return (struct elf_section){ 0 };

	struct elf_section_slot *section = &file->sections[index];
	const struct elf_section_header *header = &section->header;
	struct bytes stored = stored_bytes(file, header);
	if (!stored.size ||
	    (!(header->flags & SHF_COMPRESSED) && !has_gnu_compression(header->name)))
		return (struct elf_section){ stored, header->address };

	if (once_begin(&section->inflating)) {
		AUTO(error) *error = inflate_section(file, section);
		char *none = NULL;
		char *why = error ? text_format("%s: %s", header->name, error->text) : NULL;

		if (why && !atomic_compare_exchange_strong(&file->trouble, &none, why))
			free(why);
		once_end(&section->inflating);
	}
	return (struct elf_section){ section->inflated, header->address };
}

/* Linkers always store the table's address as four signed bytes, relative to themselves. */
static struct elf_section frames_by_index(const struct elf_file *file)
{
	enum { PC_RELATIVE_SIGNED_4 = 0x1b, POINTER_AT = 4 };
	struct cursor in = elf_file_cursor(file, file->frame_index.bytes);
	uint8_t version = cursor_u8(&in), encoding = cursor_u8(&in);

	cursor_skip(&in, 2);

	uint64_t address =
		file->frame_index.address + POINTER_AT + (uint64_t)(int32_t)cursor_u32(&in);
	if (in.overrun || version != 1 || encoding != PC_RELATIVE_SIGNED_4)
		return (struct elf_section){ 0 };
	return (struct elf_section){ elf_file_loaded_at(file, address), address };
}

static struct elf_section section_by_segment(const struct elf_file *file, const char *name)
{
	if (text_equal(name, ".eh_frame_hdr"))
		return file->frame_index;
	return text_equal(name, ".eh_frame") ? frames_by_index(file) : (struct elf_section){ 0 };
}

struct elf_section elf_file_section(struct elf_file *file, const char *name)
{
	size_t index = elf_file_find_section(file, name);

	return index ? elf_file_section_at(file, index) : section_by_segment(file, name);
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
	size_t index = elf_file_find_section(file, name);

	return index ? stored_bytes(file, &file->sections[index].header).size
		     : section_by_segment(file, name).bytes.size;
}

const char *elf_file_trouble(const struct elf_file *file)
{
	return file->trouble;
}
