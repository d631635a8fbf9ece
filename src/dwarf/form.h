/* The forms in which attribute values are written. */
#pragma once

#include "base/cursor.h"

enum dwarf_form {
	FORM_NONE,
	FORM_ADDR,
	FORM_BLOCK2 = 0x03,
	FORM_BLOCK4,
	FORM_DATA2,
	FORM_DATA4,
	FORM_DATA8,
	FORM_STRING,
	FORM_BLOCK,
	FORM_BLOCK1,
	FORM_DATA1,
	FORM_FLAG,
	FORM_SDATA,
	FORM_STRP,
	FORM_UDATA,
	FORM_REF_ADDR,
	FORM_REF1,
	FORM_REF2,
	FORM_REF4,
	FORM_REF8,
	FORM_REF_UDATA,
	FORM_INDIRECT,
	FORM_SEC_OFFSET,
	FORM_EXPRLOC,
	FORM_FLAG_PRESENT,
	FORM_STRX,
	FORM_ADDRX,
	FORM_REF_SUP4,
	FORM_STRP_SUP,
	FORM_DATA16,
	FORM_LINE_STRP,
	FORM_REF_SIG8,
	FORM_IMPLICIT_CONST,
	FORM_LOCLISTX,
	FORM_RNGLISTX,
	FORM_REF_SUP8,
	FORM_STRX1,
	FORM_STRX2,
	FORM_STRX3,
	FORM_STRX4,
	FORM_ADDRX1,
	FORM_ADDRX2,
	FORM_ADDRX3,
	FORM_ADDRX4,
	FORM_GNU_ADDR_INDEX = 0x1f01,
	FORM_GNU_STR_INDEX,
	FORM_GNU_REF_ALT = 0x1f20,
	FORM_GNU_STRP_ALT,
};

/* What the size of a value depends on. */
struct dwarf_encoding {
	uint8_t version, address_size, offset_size;
};

/* What a value's number means. */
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
