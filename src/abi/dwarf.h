/*
 * The numbers of the DWARF standard that dwarf/ reads and object/jit/image.c writes. Those that one
 * reader alone needs stand beside it.
 */
#pragma once

enum {
	DW_TAG_COMPILE_UNIT = 0x11,
	DW_TAG_INLINED_SUBROUTINE = 0x1d,
	DW_TAG_SUBPROGRAM = 0x2e,
	DW_TAG_SKELETON_UNIT = 0x4a,
};

enum { DW_AT_NAME = 0x03, DW_AT_STMT_LIST = 0x10, DW_AT_LOW_PC = 0x11, DW_AT_HIGH_PC = 0x12 };

/* The forms that code names. dwarf/form.c has a row for every form. */
enum {
	DW_FORM_ADDR = 0x01,
	DW_FORM_DATA8 = 0x07,
	DW_FORM_STRING = 0x08,
	DW_FORM_REF_ADDR = 0x10,
	DW_FORM_INDIRECT = 0x16,
	DW_FORM_SEC_OFFSET = 0x17,
	DW_FORM_IMPLICIT_CONST = 0x21,
};

/* The opcodes of a line program. An extended one follows DW_LNS_EXTENDED and a length. */
enum {
	DW_LNS_EXTENDED,
	DW_LNS_COPY,
	DW_LNS_ADVANCE_PC,
	DW_LNS_ADVANCE_LINE,
	DW_LNS_SET_FILE,
	DW_LNS_SET_COLUMN,
	DW_LNS_NEGATE_STMT,
	DW_LNS_SET_BASIC_BLOCK,
	DW_LNS_CONST_ADD_PC,
	DW_LNS_FIXED_ADVANCE_PC,
};
enum { DW_LNE_END_SEQUENCE = 1, DW_LNE_SET_ADDRESS };
