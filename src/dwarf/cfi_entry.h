/* The entries of .eh_frame and .debug_frame: one per function (FDE), and what they share (CIE). */
#pragma once

#include "dwarf/cfi.h"

/* How an address is written: a format in the low four bits, and what it is relative to. */
enum pointer_encoding {
	POINTER_WORD = 0x00,
	POINTER_ULEB = 0x01,
	POINTER_U16 = 0x02,
	POINTER_U32 = 0x03,
	POINTER_U64 = 0x04,
	POINTER_SIGNED = 0x08,
	POINTER_FORMAT = 0x0f,
	POINTER_FROM_HERE = 0x10,
	POINTER_FROM_INDEX = 0x30,
};

struct cfi_entry {
	uint64_t start, end;
	uint64_t code_alignment, data_alignment, return_column;
	uint8_t encoding, address_size;
	bool has_augmentation, signal_frame;
	struct cursor common_program, program;
};

enum cfi_entry_kind { ENTRY_FUNCTION, ENTRY_OTHER, ENTRY_END };

/* Reads the entry at *offset in `source->frames`, and moves *offset past it. */
enum cfi_entry_kind cfi_entry_read(const struct cfi_source *source, uint64_t *offset,
				   struct cfi_entry *out);

/* `here` is the link address of the pointer itself. An encoding not known fails the cursor. */
uint64_t cfi_read_pointer(struct cursor *in, uint8_t encoding, uint8_t address_size, uint64_t here);

/* A pointer in `source->frames`, written as the entry's addresses are. */
uint64_t cfi_entry_pointer(const struct cfi_source *source, const struct cfi_entry *entry,
			   struct cursor *in);

/* Runs the entry's instructions up to `address`. False if they are damaged. */
bool cfi_entry_run(const struct cfi_source *source, const struct cfi_entry *entry, uint64_t address,
		   struct cfi_row *out);
