#include "dwarf/cfi_entry.h"

#include "dwarf/numbers.h"

enum { MAX_AUGMENTATION = 16 };

static uint64_t read_pointer_value(struct cursor *in, uint8_t encoding, uint8_t address_size)
{
	bool is_signed = encoding & DW_EH_PE_SIGNED;
	unsigned format = encoding & DW_EH_PE_FORMAT & ~DW_EH_PE_SIGNED;

	if (format == DW_EH_PE_ULEB128)
		return read_leb(in, is_signed);

	unsigned size = format == DW_EH_PE_ABSPTR ? address_size : 1U << (format - 1);
	uint64_t value = read_unsigned(in, size);
	return is_signed && !in->overrun ? sign_extend(value, size) : value;
}

uint64_t cfi_read_pointer(struct cursor *in, uint8_t encoding, uint8_t address_size, uint64_t here)
{
	uint64_t value = read_pointer_value(in, encoding, address_size);

	if ((encoding & ~DW_EH_PE_FORMAT) == DW_EH_PE_PCREL)
		value += here;
	else if (encoding & ~DW_EH_PE_FORMAT)
		cursor_fail(in);
	return value & all_ones(address_size);
}

uint64_t cfi_entry_pointer(const struct cfi_input *input, const struct cfi_entry *entry,
			   struct cursor *in)
{
	uint64_t here = input->frames_address + (uint64_t)(in->at - input->frames.data);

	return cfi_read_pointer(in, entry->encoding, entry->address_size, here);
}

struct entry_header {
	struct cursor body;
	bool is_cie;
	uint64_t cie_offset;
};

static bool read_header(const struct cfi_input *input, uint64_t *offset, struct entry_header *out)
{
	struct cursor in = cursor_from(input->frames, *offset, input->swapped);
	uint8_t offset_size;

	out->body = read_with_length(&in, &offset_size);
	if (in.overrun)
		return false;
	*offset = input->frames.size - cursor_left(&in);
	if (input->kind == CFI_DEBUG_FRAME) {
		out->cie_offset = read_unsigned(&out->body, offset_size);
		out->is_cie = out->cie_offset == all_ones(offset_size);
		return true;
	}

	uint64_t here = *offset - cursor_left(&out->body), distance = cursor_u32(&out->body);
	out->cie_offset = here - distance;
	out->is_cie = !distance;
	return !out->body.overrun;
}

static bool read_augmentation(const char *letters, struct cursor *in, struct cfi_entry *out)
{
	out->has_augmentation = *letters == 'z';

	struct cursor data = cursor_split(in, out->has_augmentation ? read_uleb(in) : 0);
	for (letters += out->has_augmentation; *letters; letters++) {
		switch (*letters) {
		case 'R':
			out->encoding = cursor_u8(&data);
			break;
		case 'P': /* the routine and the data that handle exceptions */
			read_pointer_value(&data, cursor_u8(&data), out->address_size);
			break;
		case 'L':
			cursor_skip(&data, 1);
			break;
		case 'S':
			out->signal_frame = true;
			break;
		case 'B': /* arm64: signed with the second key */
		case 'G': /* arm64: tagged memory */
			break;
		default:
			return false;
		}
	}
	return !data.overrun;
}

static bool read_cie(const struct cfi_input *input, uint64_t offset, struct cfi_entry *out)
{
	struct entry_header header;

	if (!read_header(input, &offset, &header) || !header.is_cie)
		return false;

	struct cursor *in = &header.body;
	uint8_t version = cursor_u8(in);
	if (version < 1 || version > 4 ||
	    !memchr(in->at, 0, MIN(cursor_left(in), MAX_AUGMENTATION)))
		return false;

	const char *augmentation = cursor_text(in);
	*out = (struct cfi_entry){ .address_size = input->is_32_bit ? 4 : 8 };
	if (version == 4) {
		out->address_size = cursor_u8(in);
		if (cursor_u8(in)) /* the size of a segment selector */
			return false;
	}
	out->code_alignment = read_uleb(in);
	out->data_alignment = read_sleb(in);
	out->return_column = version == 1 ? cursor_u8(in) : read_uleb(in);
	if (!read_augmentation(augmentation, in, out))
		return false;
	out->cie_program = *in;
	return !in->overrun && out->return_column < DWARF_REGISTERS;
}

enum cfi_entry_kind cfi_entry_read(const struct cfi_input *input, uint64_t *offset,
				   struct cfi_entry *out)
{
	struct entry_header header;

	if (!read_header(input, offset, &header))
		return CFI_ENTRY_END;
	if (header.is_cie || header.body.overrun || !read_cie(input, header.cie_offset, out))
		return CFI_ENTRY_OTHER;

	struct cursor *in = &header.body;
	out->start = cfi_entry_pointer(input, out, in);
	out->end = out->start + read_pointer_value(in, out->encoding, out->address_size);
	if (out->has_augmentation)
		cursor_skip(in, read_uleb(in));
	out->program = *in;
	return in->overrun ? CFI_ENTRY_OTHER : CFI_ENTRY_FDE;
}
