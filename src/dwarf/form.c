#include "dwarf/form.h"

#include "dwarf/numbers.h"

/* A number of bytes, or one of these. */
enum form_width {
	WIDTH_ADDRESS = 32,
	WIDTH_OFFSET,
	WIDTH_ULEB,
	WIDTH_SLEB,
	WIDTH_TEXT,
	WIDTH_UNKNOWN,
};

struct form_shape {
	uint8_t kind, width;
	bool is_length; /* of the bytes that follow */
};

/* By the form's number, with its name after DW_FORM_. */
static const struct form_shape shapes[] = {
	[0x00] = { VALUE_OTHER, WIDTH_UNKNOWN }, /* not a form */
	[0x01] = { VALUE_ADDRESS, WIDTH_ADDRESS }, /* addr */
	[0x02] = { VALUE_OTHER, WIDTH_UNKNOWN }, /* reserved */
	[0x03] = { VALUE_OTHER, 2, true }, /* block2 */
	[0x04] = { VALUE_OTHER, 4, true }, /* block4 */
	[0x05] = { VALUE_NUMBER, 2 }, /* data2 */
	[0x06] = { VALUE_NUMBER, 4 }, /* data4 */
	[0x07] = { VALUE_NUMBER, 8 }, /* data8 */
	[0x08] = { VALUE_TEXT, WIDTH_TEXT }, /* string */
	[0x09] = { VALUE_OTHER, WIDTH_ULEB, true }, /* block */
	[0x0a] = { VALUE_OTHER, 1, true }, /* block1 */
	[0x0b] = { VALUE_NUMBER, 1 }, /* data1 */
	[0x0c] = { VALUE_OTHER, 1 }, /* flag */
	[0x0d] = { VALUE_NUMBER, WIDTH_SLEB }, /* sdata */
	[0x0e] = { VALUE_STR_OFFSET, WIDTH_OFFSET }, /* strp */
	[0x0f] = { VALUE_NUMBER, WIDTH_ULEB }, /* udata */
	[0x10] = { VALUE_FILE_REFERENCE, WIDTH_OFFSET }, /* ref_addr */
	[0x11] = { VALUE_UNIT_REFERENCE, 1 }, /* ref1 */
	[0x12] = { VALUE_UNIT_REFERENCE, 2 }, /* ref2 */
	[0x13] = { VALUE_UNIT_REFERENCE, 4 }, /* ref4 */
	[0x14] = { VALUE_UNIT_REFERENCE, 8 }, /* ref8 */
	[0x15] = { VALUE_UNIT_REFERENCE, WIDTH_ULEB }, /* ref_udata */
	[0x16] = { VALUE_OTHER, WIDTH_UNKNOWN }, /* indirect */
	[0x17] = { VALUE_NUMBER, WIDTH_OFFSET }, /* sec_offset */
	[0x18] = { VALUE_OTHER, WIDTH_ULEB, true }, /* exprloc */
	[0x19] = { VALUE_OTHER, 0 }, /* flag_present */
	[0x1a] = { VALUE_STR_INDEX, WIDTH_ULEB }, /* strx */
	[0x1b] = { VALUE_ADDRESS_INDEX, WIDTH_ULEB }, /* addrx */
	[0x1c] = { VALUE_SHARED_REFERENCE, 4 }, /* ref_sup4 */
	[0x1d] = { VALUE_SHARED_STR_OFFSET, WIDTH_OFFSET }, /* strp_sup */
	[0x1e] = { VALUE_OTHER, 16 }, /* data16 */
	[0x1f] = { VALUE_LINE_STR_OFFSET, WIDTH_OFFSET }, /* line_strp */
	[0x20] = { VALUE_OTHER, 8 }, /* ref_sig8 */
	[0x21] = { VALUE_NUMBER, 0 }, /* implicit_const */
	[0x22] = { VALUE_OTHER, WIDTH_ULEB }, /* loclistx */
	[0x23] = { VALUE_RANGES_INDEX, WIDTH_ULEB }, /* rnglistx */
	[0x24] = { VALUE_SHARED_REFERENCE, 8 }, /* ref_sup8 */
	[0x25] = { VALUE_STR_INDEX, 1 }, /* strx1 */
	[0x26] = { VALUE_STR_INDEX, 2 }, /* strx2 */
	[0x27] = { VALUE_STR_INDEX, 3 }, /* strx3 */
	[0x28] = { VALUE_STR_INDEX, 4 }, /* strx4 */
	[0x29] = { VALUE_ADDRESS_INDEX, 1 }, /* addrx1 */
	[0x2a] = { VALUE_ADDRESS_INDEX, 2 }, /* addrx2 */
	[0x2b] = { VALUE_ADDRESS_INDEX, 3 }, /* addrx3 */
	[0x2c] = { VALUE_ADDRESS_INDEX, 4 }, /* addrx4 */
};

static struct form_shape extension_shape(uint64_t form)
{
	static const struct {
		uint16_t form;
		struct form_shape shape;
	} extensions[] = {
		{ 0x1f01, { VALUE_ADDRESS_INDEX, WIDTH_ULEB } }, /* GNU_addr_index */
		{ 0x1f02, { VALUE_STR_INDEX, WIDTH_ULEB } }, /* GNU_str_index */
		{ 0x1f20, { VALUE_SHARED_REFERENCE, WIDTH_OFFSET } }, /* GNU_ref_alt */
		{ 0x1f21, { VALUE_SHARED_STR_OFFSET, WIDTH_OFFSET } }, /* GNU_strp_alt */
	};

	for (size_t i = 0; i < COUNT_OF(extensions); i++)
		if (extensions[i].form == form)
			return extensions[i].shape;
	return shapes[0];
}

static inline struct form_shape shape_of(uint64_t form, struct dwarf_encoding encoding)
{
	struct form_shape shape =
		LIKELY(form < COUNT_OF(shapes)) ? shapes[form] : extension_shape(form);

	if (shape.width == WIDTH_ADDRESS || (form == DW_FORM_REF_ADDR && encoding.version == 2))
		shape.width = encoding.address_size;
	else if (shape.width == WIDTH_OFFSET)
		shape.width = encoding.offset_size;
	return shape;
}

int form_size(uint64_t form, struct dwarf_encoding encoding)
{
	struct form_shape shape = shape_of(form, encoding);

	return shape.is_length || shape.width >= WIDTH_ADDRESS ? FORM_SIZE_VARIES : shape.width;
}

struct dwarf_value form_read(struct cursor *in, uint64_t form, struct dwarf_encoding encoding)
{
	struct form_shape shape =
		shape_of(form == DW_FORM_INDIRECT ? read_uleb(in) : form, encoding);
	struct dwarf_value value = { .kind = shape.kind };

	if (shape.width == WIDTH_TEXT)
		value.text = cursor_text(in);
	else if (shape.width == WIDTH_ULEB)
		value.number = read_uleb(in);
	else if (shape.width == WIDTH_SLEB)
		value.number = read_sleb(in);
	else if (shape.width == 0 || shape.width == 16)
		cursor_skip(in, shape.width);
	else
		value.number = read_unsigned(in, shape.width);
	if (shape.is_length)
		cursor_skip(in, value.number);
	return value;
}
