/*
 * The forms (DW_FORM_*) in which attribute values are written. A value's text points into the
 * section that it was read from. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "abi/dwarf.h"
#include "base/cursor.h"

/* What the size of a value depends on. */
struct dwarf_encoding {
	uint8_t version, address_size, offset_size;
};

/* What a value's number means. "Shared" is the supplementary file, which dwz makes. */
enum dwarf_value_kind {
	VALUE_ABSENT,
	VALUE_OTHER,
	VALUE_NUMBER,
	VALUE_ADDRESS,
	VALUE_ADDRESS_INDEX,
	VALUE_TEXT, /* see `text` */
	VALUE_STR_OFFSET,
	VALUE_LINE_STR_OFFSET,
	VALUE_SHARED_STR_OFFSET,
	VALUE_STR_INDEX,
	VALUE_UNIT_REFERENCE,
	VALUE_FILE_REFERENCE,
	VALUE_SHARED_REFERENCE,
	VALUE_RANGES_INDEX,
};

struct dwarf_value {
	enum dwarf_value_kind kind;
	union {
		uint64_t number;
		const char *text;
	};
};

enum { FORM_SIZE_VARIES = -1 };

/* How many bytes a value of the form always takes, or FORM_SIZE_VARIES. */
int form_size(uint64_t form, struct dwarf_encoding encoding);
/* A form not known fails the cursor. An implicit constant is not in `in`, and reads as 0. */
struct dwarf_value form_read(struct cursor *in, uint64_t form, struct dwarf_encoding encoding);

static inline uint32_t value_as_u32(struct dwarf_value value, uint32_t otherwise)
{
	return value.kind == VALUE_NUMBER && value.number <= UINT32_MAX ? (uint32_t)value.number
									: otherwise;
}
