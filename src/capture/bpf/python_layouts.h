/*
 * Where CPython keeps what is read of it, on 64-bit little-endian machines, in builds with a GIL.
 * It is compiled for the BPF program too. tests/tools/python_layout.c checks every number against a
 * version's own headers.
 */
#pragma once

#include <stdint.h>

/* The same in all of these versions. */
enum {
	PYTHON_TYPE_AT = 8, /* ob_type */
	PYTHON_LENGTH_AT = 16, /* of a str or a bytes */
	PYTHON_HASH_AT = 24,
	PYTHON_BYTES_AT = 32,
	PYTHON_TEXT_STATE_AT = 32,
	PYTHON_TYPE_SIZES_AT = 32, /* tp_basicsize, and then tp_itemsize */
	PYTHON_INSTRUCTION_SIZE = 2,
	PYTHON_REFERENCE_TAGS = 3, /* the bits that may be set in a frame's pointer to its code */
	PYTHON_FIRST_ENTRY_OWNER = 3, /* frames with this owner, or a later one, run no code */

	/* In the state of a str. */
	PYTHON_TEXT_WIDTH_SHIFT = 2,
	PYTHON_TEXT_WIDTH_MASK = 7,
	PYTHON_TEXT_COMPACT = 1 << 5,
	PYTHON_TEXT_ASCII = 1 << 6,

	/* So much of each struct is read: it holds all the members below. */
	PYTHON_THREAD_READ = 160,
	PYTHON_FRAME_READ = 80,
	PYTHON_CODE_READ = 144,
	PYTHON_OBJECT_READ = 33,
};

/* All but the first are offsets in bytes. */
struct python_layout {
	uint8_t minor;
	/* PyThreadState. Up to 3.12, `top` leads to a _PyCFrame, and later to a frame. */
	uint8_t thread_id, top;
	/* _PyCFrame, of which each call of the interpreter has one. All 0 from 3.13. */
	uint8_t call_frame, call_previous;
	/* _PyInterpreterFrame */
	uint8_t frame_code, frame_previous, frame_instruction, frame_owner;
	/* PyCodeObject. Its instructions start at its type's basic size, which tells versions
	 * apart. */
	uint8_t code_first_line, code_file, code_name, code_lines, code_instructions;
	/* Where the characters of a compact str start. */
	uint8_t ascii_text, other_text;
};

enum { OLDEST_PYTHON = 11, PYTHON_LAYOUTS = 4, NEWEST_PYTHON = OLDEST_PYTHON + PYTHON_LAYOUTS - 1 };

static const struct python_layout python_layouts[PYTHON_LAYOUTS] = {
	{ 11, 152, 56, 8, 16, 32, 48, 56, 69, 72, 112, 128, 136, 184, 48, 72 },
	{ 12, 136, 56, 0, 8, 0, 8, 56, 70, 68, 112, 128, 136, 192, 40, 56 },
	{ 13, 152, 72, 0, 0, 0, 8, 56, 70, 68, 112, 128, 136, 200, 40, 56 },
	{ 14, 152, 72, 0, 0, 0, 8, 56, 74, 68, 112, 128, 136, 208, 40, 56 },
};
