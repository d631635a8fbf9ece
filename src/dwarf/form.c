#include "dwarf/form.h"

#include "dwarf/numbers.h"

/* A number of bytes, or one of these. */
enum width {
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

static const struct form_shape shapes[] = {
	[FORM_NONE] = { VALUE_OTHER, WIDTH_UNKNOWN },
	[FORM_ADDR] = { VALUE_ADDRESS, WIDTH_ADDRESS },
	[FORM_ADDR + 1] = { VALUE_OTHER, WIDTH_UNKNOWN },
	[FORM_BLOCK2] = { VALUE_OTHER, 2, true },
	[FORM_BLOCK4] = { VALUE_OTHER, 4, true },
	[FORM_DATA2] = { VALUE_NUMBER, 2 },
	[FORM_DATA4] = { VALUE_NUMBER, 4 },
	[FORM_DATA8] = { VALUE_NUMBER, 8 },
	[FORM_STRING] = { VALUE_TEXT, WIDTH_TEXT },
	[FORM_BLOCK] = { VALUE_OTHER, WIDTH_ULEB, true },
	[FORM_BLOCK1] = { VALUE_OTHER, 1, true },
	[FORM_DATA1] = { VALUE_NUMBER, 1 },
	[FORM_FLAG] = { VALUE_OTHER, 1 },
	[FORM_SDATA] = { VALUE_NUMBER, WIDTH_SLEB },
	[FORM_STRP] = { VALUE_STR_OFFSET, WIDTH_OFFSET },
	[FORM_UDATA] = { VALUE_NUMBER, WIDTH_ULEB },
	[FORM_REF_ADDR] = { VALUE_FILE_REFERENCE, WIDTH_OFFSET },
	[FORM_REF1] = { VALUE_UNIT_REFERENCE, 1 },
	[FORM_REF2] = { VALUE_UNIT_REFERENCE, 2 },
	[FORM_REF4] = { VALUE_UNIT_REFERENCE, 4 },
	[FORM_REF8] = { VALUE_UNIT_REFERENCE, 8 },
	[FORM_REF_UDATA] = { VALUE_UNIT_REFERENCE, WIDTH_ULEB },
	[FORM_INDIRECT] = { VALUE_OTHER, WIDTH_UNKNOWN },
	[FORM_SEC_OFFSET] = { VALUE_NUMBER, WIDTH_OFFSET },
	[FORM_EXPRLOC] = { VALUE_OTHER, WIDTH_ULEB, true },
	[FORM_FLAG_PRESENT] = { VALUE_OTHER, 0 },
	[FORM_STRX] = { VALUE_STR_INDEX, WIDTH_ULEB },
	[FORM_ADDRX] = { VALUE_ADDRESS_INDEX, WIDTH_ULEB },
	[FORM_REF_SUP4] = { VALUE_SHARED_REFERENCE, 4 },
	[FORM_STRP_SUP] = { VALUE_SHARED_STR_OFFSET, WIDTH_OFFSET },
	[FORM_DATA16] = { VALUE_OTHER, 16 },
	[FORM_LINE_STRP] = { VALUE_LINE_STR_OFFSET, WIDTH_OFFSET },
	[FORM_REF_SIG8] = { VALUE_OTHER, 8 },
	[FORM_IMPLICIT_CONST] = { VALUE_NUMBER, 0 },
	[FORM_LOCLISTX] = { VALUE_OTHER, WIDTH_ULEB },
	[FORM_RNGLISTX] = { VALUE_RANGES_INDEX, WIDTH_ULEB },
	[FORM_REF_SUP8] = { VALUE_SHARED_REFERENCE, 8 },
	[FORM_STRX1] = { VALUE_STR_INDEX, 1 },
	[FORM_STRX2] = { VALUE_STR_INDEX, 2 },
	[FORM_STRX3] = { VALUE_STR_INDEX, 3 },
	[FORM_STRX4] = { VALUE_STR_INDEX, 4 },
	[FORM_ADDRX1] = { VALUE_ADDRESS_INDEX, 1 },
	[FORM_ADDRX2] = { VALUE_ADDRESS_INDEX, 2 },
	[FORM_ADDRX3] = { VALUE_ADDRESS_INDEX, 3 },
	[FORM_ADDRX4] = { VALUE_ADDRESS_INDEX, 4 },
};

/* The standard form that an extension became. */
static enum dwarf_form standard_form(uint64_t form)
{
	switch (form) {
	case FORM_GNU_ADDR_INDEX:
		return FORM_ADDRX;
	case FORM_GNU_STR_INDEX:
		return FORM_STRX;
	case FORM_GNU_STRP_ALT:
		return FORM_STRP_SUP;
	default:
		return FORM_NONE;
	}
}

static inline struct form_shape shape_of(uint64_t form, struct dwarf_encoding encoding)
{
	struct form_shape shape =
		shapes[LIKELY(form < COUNT_OF(shapes)) ? form : standard_form(form)];

	if (UNLIKELY(form == FORM_GNU_REF_ALT))
		shape = (struct form_shape){ .kind = VALUE_SHARED_REFERENCE,
					     .width = WIDTH_OFFSET };
	if (shape.width == WIDTH_ADDRESS || (form == FORM_REF_ADDR && encoding.version == 2))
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
	struct form_shape shape = shape_of(form == FORM_INDIRECT ? read_uleb(in) : form, encoding);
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
